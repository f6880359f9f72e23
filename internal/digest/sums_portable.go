//go:build purego || !amd64

package digest

import "github.com/keydiff/keydiff/internal/shard"

// quickSums leaves every row to the library.
func quickSums([]shard.Entry, []byte, []int32, uint64) bool { return false }
