package store

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/spill"
)

// header is a section's entry in its frame's directory.
type header struct {
	Partition, Size uint32
	Checksum        checksum
}

// section is one partition's records in one frame.
type section struct {
	header
	at int64
}

// Frame gathers records for the journal. The zero value is empty.
type Frame struct {
	records [][]byte // by partition
	size    int
}

// Add records a key's next entry. A Count of 0 removes the key.
func (f *Frame) Add(b shard.Bits, e *shard.Entry, s shard.Spellings) {
	if f.records == nil {
		f.records = make([][]byte, b.Shards())
	}
	records := &f.records[b.Of(e.Hi)]
	*records = shard.AppendSized(e.Append(*records), s)
	f.size += shard.EntrySize + 1 + len(s)
}

// Reserve makes room in an empty frame for about size bytes of records.
func (f *Frame) Reserve(b shard.Bits, size int) {
	f.records = make([][]byte, b.Shards())
	each := size / len(f.records) * 5 / 4
	room := make([]byte, each*len(f.records))
	for i := range f.records {
		f.records[i] = room[i*each:][:0:each]
	}
}

// Size returns about the bytes of the records.
func (f *Frame) Size() int { return f.size }

// Append moves a frame's records to the journal, where they count from the next
// Save.
func (s *Store) Append(f *Frame) (err error) {
	if f.size == 0 {
		return nil
	}
	if s.appender == nil {
		s.appender, err = s.folder.Open(journalName(s.Generation), os.O_RDWR)
		if err != nil {
			return err
		}
	}
	var headers []header
	for i, records := range f.records {
		if len(records) > 0 {
			headers = append(headers, header{uint32(i), uint32(len(records)), checksum(0).extend(records)})
		}
	}
	out := binary.LittleEndian.AppendUint64(make([]byte, 0, min(2*f.size, 256<<10)), uint64(len(headers)))
	out = append(out, spill.Bytes(headers)...)
	at := s.written.Size
	s.addFrame(headers)
	for i, h := range headers {
		records := &f.records[h.Partition]
		out, *records = append(out, *records...), (*records)[:0]
		if len(out) >= 192<<10 || i == len(headers)-1 {
			if _, err := s.appender.WriteAt(out, at); err != nil {
				return err
			}
			at, out = at+int64(len(out)), out[:0]
		}
	}
	f.size = 0
	return nil
}

// addFrame accounts for the frame that starts where the journal ends.
func (s *Store) addFrame(headers []header) {
	raw := spill.Bytes(headers)
	s.frames++
	s.written = extent{s.written.Size + 8 + int64(len(raw)), s.written.Checksum.extend(raw)}
	for _, h := range headers {
		s.sections[h.Partition] = append(s.sections[h.Partition], section{h, s.written.Size})
		s.written.Size += int64(h.Size)
	}
}

func (s *Store) readFrames() error {
	name := journalName(s.Generation)
	s.sections = make([][]section, s.Bits.Shards())
	var headers []header
	for s.written.Size < s.Journal.Size {
		at := s.written.Size
		damage := &Damage{name, fmt.Sprintf("has a broken frame at byte %d", at)}
		var count [8]byte
		if err := readAt(s.journal, name, count[:], at); err != nil {
			return err
		}
		n := binary.LittleEndian.Uint64(count[:])
		if n == 0 || n > uint64(len(s.sections)) {
			return damage
		}
		headers = spill.Resize(headers, int(n))
		if err := readAt(s.journal, name, spill.Bytes(headers), at+8); err != nil {
			return err
		}
		if slices.ContainsFunc(headers, func(h header) bool { return h.Partition >= uint32(len(s.sections)) }) {
			return damage
		}
		s.addFrame(headers)
	}
	if s.written != s.Journal {
		return &Damage{name, "fails the checksum of its frames"}
	}
	return nil
}

func (s *Store) replay(partition int, p *shard.Partition, buf *[]byte) error {
	for _, part := range s.sections[partition] {
		name := journalName(s.Generation)
		*buf = spill.Resize(*buf, int(part.Size))
		if err := readAt(s.journal, name, *buf, part.at); err != nil {
			return err
		}
		unconfirmed := slices.ContainsFunc(s.Unconfirmed, func(r [2]int64) bool { return r[0] <= part.at && part.at < r[1] })
		if checksum(0).extend(*buf) != part.Checksum || !s.apply(*buf, unconfirmed, p) {
			return &Damage{name, fmt.Sprintf("fails the checksum of its records at byte %d", part.at)}
		}
	}
	return nil
}

func (s *Store) apply(records []byte, unconfirmed bool, p *shard.Partition) (ok bool) {
	for len(records) > shard.EntrySize {
		var e shard.Entry
		e.Read(records)
		var spellings []byte
		spellings, records, ok = shard.CutSized(records[shard.EntrySize:])
		if !ok {
			return false
		}
		p.Record(e, spellings, s.KeyWidth, unconfirmed)
	}
	return len(records) == 0
}

// Confirm says that the target has what the frames between two sizes of the
// journal record. It counts from the next Save.
func (s *Store) Confirm(from, to int64) {
	s.markWritten()
	var left [][2]int64
	for _, r := range s.Unconfirmed {
		for _, part := range [][2]int64{{r[0], min(r[1], from)}, {max(r[0], to), r[1]}} {
			if part[0] < part[1] {
				left = append(left, part)
			}
		}
	}
	s.Unconfirmed = left
}

// markWritten puts the frames appended since it was last called in doubt.
func (s *Store) markWritten() {
	if s.Journal.Size < s.written.Size {
		if n := len(s.Unconfirmed); n > 0 && s.Unconfirmed[n-1][1] == s.Journal.Size {
			s.Unconfirmed[n-1][1] = s.written.Size
		} else {
			s.Unconfirmed = append(s.Unconfirmed, [2]int64{s.Journal.Size, s.written.Size})
		}
		s.Journal, s.unsynced = s.written, true
	}
}

// Save makes the journal and the settings durable, in one step. The keys of the
// frames that are not confirmed are in doubt.
func (s *Store) Save(settings any) (err error) {
	s.Settings, err = json.Marshal(settings)
	if err != nil {
		return err
	}
	if s.markWritten(); s.unsynced {
		if err := s.appender.Sync(); err != nil {
			return err
		}
		s.unsynced = false
	}
	return s.write(s.folder)
}

// JournalSize returns where the next frame will start.
func (s *Store) JournalSize() int64 { return s.written.Size }

// Overgrown reports whether reading the journal costs enough that the list
// should be replaced by what it loads as.
func (s *Store) Overgrown() bool {
	const mostFrames, mostRanges = 1000, 100
	return s.Journal.Size > s.Base.Size/4 || s.frames > mostFrames || len(s.Unconfirmed) > mostRanges
}
