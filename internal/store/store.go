package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/shard"
)

// Store is a list as it was when it was opened or last changed through this
// value. Any number of processes may read a list while one, which holds the
// folder's lock, changes it. After an error, open it again.
type Store struct {
	folder disk.Folder
	manifest
	base, journal disk.File
	directory     []place
	// sections has each partition's parts of the journal, oldest first.
	sections [][]section
	frames   int

	// appender writes the journal, which ends at written, past the manifest's.
	appender disk.File
	written  extent
	unsynced bool
}

// Open reads a folder's manifest and checks its directories. The store is
// usable even with a *Damage error, but only to be replaced.
func Open(folder disk.Folder) (*Store, error) {
	for last := int64(-1); ; {
		s := &Store{folder: folder}
		err := s.open()
		if err == nil {
			return s, nil
		}
		s.Close()
		// A writer may have replaced the files since the manifest was read.
		if _, damaged := errors.AsType[*Damage](err); !damaged || s.Generation == last {
			return &Store{folder: folder}, err
		}
		last = s.Generation
	}
}

func (s *Store) open() error {
	text, err := disk.ReadFile(s.folder, ManifestName)
	if errors.Is(err, fs.ErrNotExist) {
		if newest, err := s.newestGeneration(); newest == 0 {
			return err
		}
		return &Damage{ManifestName, "is missing"}
	}
	if err != nil {
		return err
	}
	s.manifest, err = decodeManifest(text)
	if err != nil || !s.Exists() {
		if newest, _ := s.newestGeneration(); newest == 0 && err != nil && !errors.Is(err, ErrNewer) {
			return ErrForeign
		}
		return err
	}
	s.base, err = s.openFile(baseName(s.Generation), s.Base)
	if err != nil {
		return err
	}
	s.journal, err = s.openFile(journalName(s.Generation), s.Journal)
	if err != nil {
		return err
	}
	if err := s.readDirectory(); err != nil {
		return err
	}
	return s.readFrames()
}

func (s *Store) openFile(name string, e extent) (disk.File, error) {
	f, err := s.folder.Open(name, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &Damage{name, "is missing"}
	}
	if err != nil {
		return nil, err
	}
	size, err := f.Size()
	if err == nil && size < e.Size {
		err = &Damage{name, fmt.Sprintf("is cut off: it has %d bytes of %d", size, e.Size)}
	}
	return f, err
}

func (s *Store) newestGeneration() (newest int64, err error) {
	names, err := s.folder.Names()
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, name := range names {
		newest = max(newest, generationOf(name))
	}
	return newest, err
}

// Close releases the files. Whatever was not saved is lost.
func (s *Store) Close() {
	for _, f := range []disk.File{s.base, s.journal, s.appender} {
		if f != nil {
			f.Close()
		}
	}
	s.base, s.journal, s.appender = nil, nil, nil
}

// Exists reports whether the folder holds a list.
func (s *Store) Exists() bool { return s.Generation > 0 }

// PartitionBits returns how the list is partitioned.
func (s *Store) PartitionBits() shard.Bits { return s.Bits }

// Bytes returns the size of the list.
func (s *Store) Bytes() int64 { return s.Base.Size + s.Journal.Size }

// ReadSettings decodes what was last saved with the list.
func (s *Store) ReadSettings(into any) error {
	if json.Unmarshal(s.Settings, into) != nil {
		return &Damage{ManifestName, "holds settings that its format does not allow"}
	}
	return nil
}

// Size returns about the bytes of a partition.
func (s *Store) Size(partition int) int64 {
	size := s.directory[partition].size()
	for _, part := range s.sections[partition] {
		size += int64(part.Size)
	}
	return size
}

// Load makes p one partition, checked and with the journal applied. buf is
// scratch space. It is safe for concurrent use.
func (s *Store) Load(partition int, p *shard.Partition, buf *[]byte) error {
	if err := s.loadBase(partition, p); err != nil {
		return err
	}
	return s.replay(partition, p, buf)
}

// readAt fills p, and calls a short file damaged.
func readAt(f disk.File, name string, p []byte, at int64) error {
	n, err := f.ReadAt(p, at)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return &Damage{name, "is cut off"}
	}
	return err
}

// Holds reports whether a folder has a list, whole or damaged. Another program's
// manifest is none.
func Holds(folder disk.Folder) bool {
	if newest, _ := (&Store{folder: folder}).newestGeneration(); newest > 0 {
		return true
	}
	text, err := disk.ReadFile(folder, ManifestName)
	if err == nil {
		_, err = decodeManifest(text)
	}
	return err == nil || errors.Is(err, ErrNewer)
}

// Owns reports whether a file of this name, in a list's folder, is the list's.
func Owns(name string) bool {
	return name == ManifestName || name == draftName || generationOf(name) > 0
}
