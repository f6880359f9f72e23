//go:build !purego

package timing

import "github.com/keydiff/keydiff/internal/row"

func kernel() string {
	if row.HasAVX2() {
		return "avx2"
	}
	return "portable"
}
