package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/shard"
	"github.com/keydiff/keydiff/internal/spill"
)

// place is a partition's entry in the directory at the end of a base.
type place struct {
	At             uint64
	Keys, TextSize uint32
	Checksum       checksum
}

func (p place) size() int64 { return int64(p.Keys)*(shard.EntrySize+4) + int64(p.TextSize) }

func (s *Store) readDirectory() error {
	name := baseName(s.Generation)
	s.directory = make([]place, s.Bits.Shards())
	raw := spill.Bytes(s.directory)
	end := s.Base.Size - int64(len(raw))
	if end < 0 {
		return &Damage{name, "is too short for its directory"}
	}
	if err := readAt(s.base, name, raw, end); err != nil {
		return err
	}
	if checksum(0).extend(raw) != s.Base.Checksum {
		return &Damage{name, "fails the checksum of its directory"}
	}
	for i, p := range s.directory {
		if p.At > uint64(end) || p.size() > end-int64(p.At) {
			return &Damage{name, fmt.Sprintf("does not hold partition %d", i)}
		}
	}
	return nil
}

func (s *Store) loadBase(partition int, p *shard.Partition) error {
	where, name := s.directory[partition], baseName(s.Generation)
	return p.Load(s.Bits, int(where.Keys), int(where.TextSize), func(sections [3][]byte) error {
		at, sum := int64(where.At), checksum(0)
		for _, section := range sections {
			if len(section) == 0 {
				continue
			}
			if err := readAt(s.base, name, section, at); err != nil {
				return err
			}
			at, sum = at+int64(len(section)), sum.extend(section)
		}
		if sum != where.Checksum {
			return &Damage{name, fmt.Sprintf("fails the checksum of partition %d", partition)}
		}
		return nil
	})
}

// Draft is the base of a list that is to replace a store's.
type Draft struct {
	manifest
	file      disk.File
	directory []place
	size      atomic.Int64
}

// Replace swaps the list for the partitions that write puts in a draft, and the
// settings that it returns. Partitions that it leaves out are empty.
func (s *Store) Replace(b shard.Bits, keyWidth int, write func(*Draft) (settings any, err error)) error {
	d := &Draft{Bits: b, KeyWidth: keyWidth, directory: make([]place, b.Shards())}
	newest, err := s.newestGeneration()
	if err == nil && newest == 0 && !s.Exists() {
		err = manifest{}.write(s.folder)
	}
	if err != nil {
		return err
	}
	d.Generation = max(newest, s.Generation) + 1
	d.file, err = s.folder.Open(baseName(d.Generation), disk.Create)
	if err != nil {
		return err
	}
	settings, err := write(d)
	if err == nil {
		err = d.finish(s.folder, settings)
	}
	err = errors.Join(err, d.file.Close())
	if err != nil {
		s.remove(func(generation int64) bool { return generation == d.Generation })
		return err
	}
	if err := d.write(s.folder); err != nil {
		return err
	}
	s.Close()
	s.remove(func(generation int64) bool { return generation != d.Generation })
	*s = Store{folder: s.folder}
	return s.open()
}

// remove deletes bases and journals. Any that stay are harmless, and are tried
// again by the next Replace.
func (s *Store) remove(unwanted func(generation int64) bool) {
	names, _ := s.folder.Names()
	for _, name := range names {
		if generation := generationOf(name); generation > 0 && unwanted(generation) {
			_ = s.folder.Remove(name)
		}
	}
}

// Put writes a partition as Partition.SortInto left it. It is safe for
// concurrent use.
func (d *Draft) Put(partition int, p *shard.Partition) error {
	sections := p.Sections()
	if len(p.Entries) == 0 {
		return nil
	}
	if uint64(len(sections[0])) > math.MaxUint32 {
		return fmt.Errorf("the keys of one of the list's %d partitions pass the limit of 4 GiB", len(d.directory))
	}
	where := place{Keys: uint32(len(p.Entries)), TextSize: uint32(len(sections[0])), Checksum: checksum(0).extend(sections[:]...)}
	at := d.size.Add(where.size()) - where.size()
	where.At = uint64(at)
	d.directory[partition] = where
	for _, section := range sections {
		if _, err := d.file.WriteAt(section, at); err != nil {
			return err
		}
		at += int64(len(section))
	}
	return nil
}

// Keys returns the number of keys in the partitions that have been put.
func (d *Draft) Keys() (keys int64) {
	for _, p := range d.directory {
		keys += int64(p.Keys)
	}
	return keys
}

func (d *Draft) finish(folder disk.Folder, settings any) (err error) {
	d.Settings, err = json.Marshal(settings)
	if err != nil {
		return err
	}
	raw := spill.Bytes(d.directory)
	if _, err := d.file.WriteAt(raw, d.size.Load()); err != nil {
		return err
	}
	d.Base = extent{d.size.Load() + int64(len(raw)), checksum(0).extend(raw)}
	if err := d.file.Sync(); err != nil {
		return err
	}
	if err := writeFile(folder, journalName(d.Generation), nil); err != nil {
		return err
	}
	return folder.Sync()
}
