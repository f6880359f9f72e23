//go:build purego || !amd64

package csvscan

import "github.com/keydiff/keydiff/internal/feed"

type kernel struct{}

// scanVector leaves every row to scanRow.
func (kernel) scanVector(_ *feed.Block, _ []byte, pos int) int { return pos }
