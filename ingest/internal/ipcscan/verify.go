package ipcscan

import (
	"errors"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/keydiff/keydiff/internal/value"
)

// Arrow's reader allocates whatever a count in the metadata says, and running
// out of memory cannot be recovered from. So the counts are checked first.

const maxMetadataSize = 64 << 20

// The places of fields in the tables of Arrow's metadata.
const (
	messageType, messageHeader, messageBody, messagePairs      = 1, 2, 3, 4
	footerSchema, footerDictionaries, footerBatches            = 1, 2, 3
	schemaFields, schemaPairs                                  = 1, 2
	fieldTypeTag, fieldType, fieldChildren, fieldPairs         = 2, 3, 5, 6
	dictionaryBatch, batchBuffers, batchViewCounts, unionCodes = 1, 2, 4, 1
)

// The tags of a message's header, and of the one type that has a vector.
const tagSchema, tagDictionary, tagBatch, tagUnion = 1, 2, 3, 14

// table is a table of metadata. Its methods panic on damage.
type table struct{ flatbuffers.Table }

func root(meta []byte) table {
	return table{flatbuffers.Table{Bytes: meta[:len(meta):len(meta)], Pos: flatbuffers.GetUOffsetT(meta)}}
}

func slot(place int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*place) }

func (t table) follow(at flatbuffers.UOffsetT) table {
	t.Pos = t.Indirect(at)
	return t
}

func (t table) child(place int) table {
	return t.follow(t.Pos + flatbuffers.UOffsetT(t.Offset(slot(place))))
}

// items returns where each item of a vector lies.
func (t table) items(place, size int) (at []flatbuffers.UOffsetT) {
	offset := flatbuffers.UOffsetT(t.Offset(slot(place)))
	if offset == 0 {
		return nil
	}
	first, n := t.Vector(offset), t.VectorLen(offset)
	if n < 0 || n > (len(t.Bytes)-int(first))/size {
		panic("a count is larger than its metadata")
	}
	for i := range n {
		at = append(at, first+flatbuffers.UOffsetT(i*size))
	}
	return at
}

func (t table) checkFields(children, pairs, depth int) {
	t.items(pairs, 4)
	for _, at := range t.items(children, 4) {
		if depth > 2*value.MaxDepth {
			panic(value.ErrTooDeep)
		}
		field := t.follow(at)
		if field.GetByteSlot(slot(fieldTypeTag), 0) == tagUnion {
			field.child(fieldType).items(unionCodes, 4)
		}
		field.checkFields(fieldChildren, fieldPairs, depth+1)
	}
}

// checkMessage returns the size of the message's body.
func checkMessage(meta []byte) int64 {
	message := root(meta)
	message.items(messagePairs, 4)
	switch header := message.child(messageHeader); message.GetByteSlot(slot(messageType), 0) {
	case tagSchema:
		header.checkFields(schemaFields, schemaPairs, 0)
	case tagDictionary:
		header = header.child(dictionaryBatch)
		fallthrough
	case tagBatch:
		buffers := len(header.items(batchBuffers, 16))
		for _, at := range header.items(batchViewCounts, 8) {
			if header.GetUint64(at) > uint64(buffers) {
				panic("a column has more buffers than its batch")
			}
		}
	}
	return message.GetInt64Slot(slot(messageBody), 0)
}

// checkFooter checks a file's footer and every message that it points to.
func checkFooter(r io.ReaderAt, size int64) error {
	var tail [4]byte
	end := size - int64(len(tail)+len(magic))
	if _, err := r.ReadAt(tail[:], end); err != nil {
		return err
	}
	length := int64(flatbuffers.GetUint32(tail[:]))
	meta, err := readPart(io.NewSectionReader(r, end-length, length), length)
	if err != nil {
		return err
	}
	footer := root(meta)
	footer.child(footerSchema).checkFields(schemaFields, schemaPairs, 0)
	const blockSize = 24
	for _, at := range append(footer.items(footerDictionaries, blockSize), footer.items(footerBatches, blockSize)...) {
		if _, _, err := readMetadata(io.NewSectionReader(r, footer.GetInt64(at), size)); err != nil {
			return err
		}
	}
	return nil
}

// readMetadata reads and checks a message up to its body. It returns no metadata
// for the end marker.
func readMetadata(r io.Reader) (meta []byte, body int64, err error) {
	word, err := readPart(r, 4)
	if err == nil && flatbuffers.GetInt32(word) == -1 { // absent before Arrow 0.15
		word, err = readPart(r, 4)
	}
	if err != nil || flatbuffers.GetUint32(word) == 0 {
		return nil, 0, err
	}
	meta, err = readPart(r, int64(flatbuffers.GetUint32(word)))
	if err != nil {
		return nil, 0, err
	}
	return meta, checkMessage(meta), nil
}

func readPart(r io.Reader, size int64) ([]byte, error) {
	if size > maxMetadataSize {
		return nil, errors.New("it is damaged or cut off, or is not Arrow")
	}
	part := make([]byte, size)
	return part, readFull(r, part)
}

func readFull(r io.Reader, buf []byte) error {
	_, err := io.ReadFull(r, buf)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutOff
	}
	return err
}
