// Package cutoff decides how much of a source an incremental run must read, from
// how far each replica of it was read before.
package cutoff

import (
	"fmt"
	"math/big"
	"time"
)

// Cutoff is engine.Cutoff, as a list stores it.
type Cutoff struct {
	Subject  string `json:"subject"`
	Instance string `json:"instance"`
	Value    string `json:"value"`
	Log      string `json:"log,omitempty"`
	Offset   uint64 `json:"offset,omitempty"`
}

// rank puts values in order. The empty value has none, and is nil.
func (c Cutoff) rank() (*big.Rat, error) {
	if c.Value == "" {
		return nil, nil
	}
	if t, err := time.Parse(time.RFC3339Nano, c.Value); err == nil {
		r := big.NewRat(int64(t.Nanosecond()), int64(time.Second))
		return r.Add(r, big.NewRat(t.Unix(), 1)), nil
	}
	if r, ok := new(big.Rat).SetString(c.Value); ok {
		return r, nil
	}
	return nil, fmt.Errorf("the cutoff %q of %s is neither a number nor a time", c.Value, c.Subject)
}

// before reports whether c's value is less than other's.
func (c Cutoff) before(other Cutoff) bool {
	a, _ := c.rank()
	b, _ := other.rank()
	return b != nil && (a == nil || a.Cmp(b) < 0)
}

// behind reports whether c lacks something that newest had. An instance is
// never behind itself: its greatest value falls when that row is deleted.
func (c Cutoff) behind(newest Cutoff) bool {
	switch {
	case c.Instance == newest.Instance:
		return false
	case c.Log != "" && c.Log == newest.Log:
		return c.Offset < newest.Offset
	}
	return c.before(newest)
}

// reach describes how far c got, in the terms in which it compares with other.
func (c Cutoff) reach(other Cutoff) string {
	switch {
	case c.Log != "" && c.Log == other.Log:
		return fmt.Sprintf("log offset %d", c.Offset)
	case c.Value == "":
		return "no rows"
	}
	return c.Value
}
