package disk

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
)

// Memory is a Folder that lasts as long as the process. The zero value is empty.
type Memory struct {
	mu    sync.Mutex
	files map[string]*memoryFile
}

func (m *Memory) Open(name string, flag int) (File, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if flag == Create {
		if m.files == nil {
			m.files = map[string]*memoryFile{}
		}
		m.files[name] = &memoryFile{}
	}
	f, ok := m.files[name]
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return f, nil
}

func (m *Memory) Rename(from, to string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	f, ok := m.files[from]
	if !ok {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: fs.ErrNotExist}
	}
	delete(m.files, from)
	m.files[to] = f
	return nil
}

func (m *Memory) Remove(name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.files, name)
	return nil
}

func (m *Memory) Names() ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.files)), nil
}

func (*Memory) Sync() error { return nil }

// memoryFile is kept in pages, so that growing it copies nothing.
type memoryFile struct {
	mu    sync.RWMutex
	pages []*[pageSize]byte
	size  int64
}

const pageSize = 16 << 10

func (f *memoryFile) ReadAt(p []byte, at int64) (n int, err error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if left := max(f.size-at, 0); left < int64(len(p)) {
		p, err = p[:left], io.EOF
	}
	for n < len(p) {
		pos := at + int64(n)
		n += copy(p[n:], f.pages[pos/pageSize][pos%pageSize:])
	}
	return n, err
}

func (f *memoryFile) WriteAt(p []byte, at int64) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.size = max(f.size, at+int64(len(p)))
	for int64(len(f.pages))*pageSize < f.size {
		f.pages = append(f.pages, new([pageSize]byte))
	}
	for n < len(p) {
		pos := at + int64(n)
		n += copy(f.pages[pos/pageSize][pos%pageSize:], p[n:])
	}
	return n, nil
}

func (f *memoryFile) Size() (int64, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.size, nil
}

func (*memoryFile) Sync() error { return nil }

func (*memoryFile) Close() error { return nil }
