package spill

import (
	"io"
	"os"
)

// writeSize is how much a Log gathers for one system call.
const writeSize = 128 << 10

// Log is a sequence of bytes with one writer. Once that has stopped, any number
// of goroutines may read it.
type Log struct {
	space *Space
	// The bytes are in slabs, then in file, then in tail.
	slabs    [][]byte
	file     *os.File
	tail     []byte
	inMemory int64
	inFile   int64
	spilling bool
}

// NewLog returns an empty log.
func (s *Space) NewLog() *Log { return &Log{space: s} }

// NewFileLog returns an empty log that takes nothing from the budget.
func (s *Space) NewFileLog() *Log { return &Log{space: s, spilling: true} }

// Size returns the number of bytes written.
func (l *Log) Size() int64 { return l.inMemory + l.inFile + int64(len(l.tail)) }

// Append adds p to the end.
func (l *Log) Append(p []byte) error {
	for len(p) > 0 && !l.spilling {
		if l.inMemory%slabSize == 0 {
			slab, err := l.space.slab(len(l.slabs) == 0)
			if err != nil {
				return err
			}
			l.spilling = slab == nil
			if l.spilling {
				break
			}
			l.slabs = append(l.slabs, slab)
		}
		n := copy(l.slabs[len(l.slabs)-1][l.inMemory%slabSize:], p)
		l.inMemory, p = l.inMemory+int64(n), p[n:]
	}
	if len(l.tail)+len(p) > writeSize {
		if err := l.write(l.tail); err != nil {
			return err
		}
		l.tail = l.tail[:0]
		if len(p) > writeSize/2 {
			return l.write(p)
		}
	}
	l.tail = append(l.tail, p...)
	return nil
}

func (l *Log) write(p []byte) (err error) {
	if l.file == nil {
		l.file, err = l.space.createFile()
		if err != nil {
			return err
		}
	}
	if _, err := l.file.WriteAt(p, l.inFile); err != nil {
		return l.space.fault(err)
	}
	l.inFile += int64(len(p))
	return nil
}

// ReadAt implements io.ReaderAt.
func (l *Log) ReadAt(p []byte, at int64) (n int, err error) {
	if left := l.Size() - at; left < int64(len(p)) {
		p, err = p[:max(left, 0)], io.EOF
	}
	for n < len(p) {
		switch pos := at + int64(n); {
		case pos < l.inMemory:
			n += copy(p[n:], l.slabs[pos/slabSize][pos%slabSize:])
		case pos < l.inMemory+l.inFile:
			pos -= l.inMemory
			got, err := l.file.ReadAt(p[n:][:min(int64(len(p)-n), l.inFile-pos)], pos)
			n += got
			if err != nil {
				return n, l.space.fault(err)
			}
		default:
			n += copy(p[n:], l.tail[pos-l.inMemory-l.inFile:])
		}
	}
	return n, err
}

// Extent is a part of a Log.
type Extent struct {
	Log      *Log
	At, Size int64
}

// Put appends the parts as one extent.
func (l *Log) Put(parts ...[]byte) (Extent, error) {
	at := l.Size()
	for _, p := range parts {
		if err := l.Append(p); err != nil {
			return Extent{}, err
		}
	}
	return Extent{l, at, l.Size() - at}, nil
}

// Read returns the extent's bytes, in buf if it has room.
func (e Extent) Read(buf []byte) ([]byte, error) {
	buf = Resize(buf, int(e.Size))
	if e.Size == 0 {
		return buf, nil
	}
	_, err := e.Log.ReadAt(buf, e.At)
	return buf, err
}
