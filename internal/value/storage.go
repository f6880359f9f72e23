package value

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// Loss is a difference between values that a database column does not keep.
// Whatever is compared with such a column is compared without it.
type Loss string

// The losses. Each is also how the layout of the type that ignores it ends.
const (
	Padding  Loss = "padded" // spaces at the end of text
	ZeroSign Loss = "+0"     // the sign of a float's zero
	UUIDForm Loss = "16"     // whether 16 bytes were spelt as a UUID
)

const lossKey = "keydiff.loss"

// PaddedText is the type of text that is compared without its Padding.
var PaddedText = Type{Text, string(Padding)}

// Binary16 is the type of a column of just 16 bytes, which also takes UUIDs. All
// else has the form that it has as Binary.
var Binary16 = Type{Binary, string(UUIDForm)}

// Mark returns f as a field whose cells have been through the loss.
func (l Loss) Mark(f arrow.Field) arrow.Field { return Mark(f, lossKey, string(l)) }

// Mark returns f with one more entry in its metadata.
func Mark(f arrow.Field, key, text string) arrow.Field {
	f.Metadata = arrow.NewMetadata(append(slices.Clone(f.Metadata.Keys()), key), append(slices.Clone(f.Metadata.Values()), text))
	return f
}

// In reports whether f has been marked with the loss.
func (l Loss) In(f arrow.Field) bool {
	loss, _ := f.Metadata.GetValue(lossKey)
	return loss == string(l)
}

// Unpad returns text without its Padding. NULL, which is nil, stays so.
func Unpad(text []byte) []byte { return text[:len(bytes.TrimRight(text, " "))] }

// withoutZeroSign reads as read does, which is nil for cells in a float's form,
// and then turns -0 into 0.
func withoutZeroSign(read Normalizer) Normalizer {
	return func(dst, text []byte) (out []byte, err error) {
		if read == nil {
			out = append(dst, text...)
		} else if out, err = read(dst, text); err != nil {
			return dst, err
		}
		if string(out[len(dst):]) == "-0" {
			out = append(out[:len(dst)], '0')
		}
		return out, nil
	}
}
