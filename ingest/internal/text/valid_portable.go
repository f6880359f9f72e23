//go:build purego || !amd64

package text

import "github.com/keydiff/keydiff/row"

func valid(text []byte) bool { return row.Valid(text) }
