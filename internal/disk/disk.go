// Package disk is the seam between a stored list and the folder that holds it. It
// also makes and syncs folders for whatever else must survive a power cut.
package disk

import (
	"io"
	"os"
	"path/filepath"
)

// Folder is one folder of files. A file's contents survive a crash only after
// its Sync, and a change of names only after the folder's.
type Folder interface {
	// Open takes the flags of os.OpenFile.
	Open(name string, flag int) (File, error)
	Rename(from, to string) error
	Remove(name string) error
	Names() ([]string, error)
	Sync() error
}

// File is safe for concurrent use.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Sync() error
}

// Create is the flag for a file that is written from nothing.
const Create = os.O_RDWR | os.O_CREATE | os.O_TRUNC

// ReadFile returns the whole of a file.
func ReadFile(folder Folder, name string) ([]byte, error) {
	f, err := folder.Open(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(f, 0, size))
}

// Path is a Folder of the operating system. Keys are data, so the files that it
// creates are private to their owner, whatever the folder allows.
type Path string

// Make creates the folder and any missing parents, durably and for their owner only.
func (p Path) Make() error { return MakeFolder(string(p), 0o700) }

// Join returns the path of a file in the folder.
func (p Path) Join(name string) string { return filepath.Join(string(p), name) }

func (p Path) Open(name string, flag int) (File, error) {
	f, err := os.OpenFile(p.Join(name), flag, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (p Path) Rename(from, to string) error { return os.Rename(p.Join(from), p.Join(to)) }

func (p Path) Remove(name string) error { return os.Remove(p.Join(name)) }

func (p Path) Names() ([]string, error) {
	entries, err := os.ReadDir(string(p))
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names, err
}

func (p Path) Sync() error { return SyncFolder(string(p)) }

type osFile struct{ *os.File }

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
