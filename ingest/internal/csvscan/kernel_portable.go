//go:build purego || !amd64

package csvscan

import "github.com/keydiff/keydiff/internal/feed"

type kernel struct{}

func newKernel() kernel { return kernel{} }

func (p *parser) scanVector(b *feed.Block, src []byte, pos int) int { return p.scanPlain(b, src, pos) }
