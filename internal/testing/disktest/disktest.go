// Package disktest has a folder that fails on cue and forgets what was not
// synced.
package disktest

import (
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/keydiff/keydiff/internal/disk"
)

// ErrFull is the failure that a Folder injects.
var ErrFull = errors.New("no space left on device")

// Folder is a disk.Folder in memory. The zero value is empty and never fails.
type Folder struct {
	disk.Memory

	mu sync.Mutex
	// steps counts the calls that change anything. The one numbered failAt fails,
	// and so do all after it if dead is set.
	steps, failAt int
	dead          bool
	// names is the folder as it is, and durable as it was at its last Sync.
	names, durable map[string]*file
}

type file struct {
	disk.File
	folder *Folder
	synced []byte
}

// FailAt makes the nth step from now fail, counting from 1. If dead is set, as
// when the machine stops, no later step works either. 0 ends the failures.
func (f *Folder) FailAt(n int, dead bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.steps, f.failAt, f.dead = 0, n, dead
}

// Failed reports whether the step given to FailAt has been reached.
func (f *Folder) Failed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.failAt > 0 && f.steps >= f.failAt
}

// Step counts something outside the folder as a step that may fail.
func (f *Folder) Step() error { return f.step(func() error { return nil }) }

func (f *Folder) step(change func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.steps++
	if f.failAt > 0 && (f.steps == f.failAt || f.dead && f.steps > f.failAt) {
		return ErrFull
	}
	if f.names == nil {
		f.names = map[string]*file{}
	}
	return change()
}

// Crash returns the folder as a restart might find it. Each name is as it was at
// the folder's last Sync or as it is now, and each file likewise.
func (f *Folder) Crash(random *rand.Rand) *Folder {
	after := &Folder{}
	all := maps.Clone(f.durable)
	if all == nil {
		all = map[string]*file{}
	}
	maps.Copy(all, f.names)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		found := []*file{f.durable[name], f.names[name]}[random.IntN(2)]
		if found != nil {
			after.Put(name, [][]byte{found.synced, found.synced, found.content()}[random.IntN(3)])
		}
	}
	return after
}

// Put durably writes a whole file. It panics if the folder fails.
func (f *Folder) Put(name string, content []byte) {
	created, err := f.Open(name, disk.Create)
	if err == nil {
		_, err = created.WriteAt(content, 0)
		err = errors.Join(err, created.Sync(), f.Sync())
	}
	if err != nil {
		panic(err)
	}
}

func (f *Folder) Open(name string, flag int) (disk.File, error) {
	var opened *file
	open := func() error {
		inner, err := f.Memory.Open(name, flag)
		if err == nil && flag == disk.Create {
			f.names[name] = &file{File: inner, folder: f}
		}
		opened = f.names[name]
		return err
	}
	var err error
	if flag == disk.Create {
		err = f.step(open)
	} else {
		err = open()
	}
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func (f *Folder) Rename(from, to string) error {
	return f.step(func() error {
		f.names[to] = f.names[from]
		delete(f.names, from)
		return f.Memory.Rename(from, to)
	})
}

func (f *Folder) Remove(name string) error {
	return f.step(func() error {
		delete(f.names, name)
		return f.Memory.Remove(name)
	})
}

func (f *Folder) Sync() error {
	return f.step(func() error {
		f.durable = maps.Clone(f.names)
		return nil
	})
}

// WriteAt writes half of p even if it fails.
func (f *file) WriteAt(p []byte, at int64) (int, error) {
	err := f.folder.Step()
	if err != nil {
		p = p[:len(p)/2]
	}
	n, _ := f.File.WriteAt(p, at)
	return n, err
}

func (f *file) Sync() error {
	return f.folder.step(func() error {
		f.synced = f.content()
		return nil
	})
}

func (f *file) content() []byte {
	size, _ := f.Size()
	content, _ := io.ReadAll(io.NewSectionReader(f.File, 0, size))
	return content
}
