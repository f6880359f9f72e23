package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/keydiff/keydiff/engine"
)

// single is a destination of one named file.
type single struct {
	path      string
	overwrite bool

	// resolved is path without a symbolic link at its end, and replaced is what
	// is there now, if anything.
	resolved string
	replaced fs.FileInfo
	draft
}

func (s *single) String() string { return s.path }

func (s *single) inspect(string) (engine.TargetInfo, error) {
	var err error
	s.resolved = s.path
	s.replaced, err = os.Stat(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(s.path))
		if err != nil {
			err = fmt.Errorf("cannot write %s: its folder does not exist", s.path)
		}
	case err != nil:
	case s.replaced.IsDir():
		err = fmt.Errorf("%s is a folder; end its name with / to get a numbered file in it", s.path)
	case !s.replaced.Mode().IsRegular():
		err = fmt.Errorf("%s is a pipe or a device, which cannot take changes whole or not at all", s.path)
	case !s.overwrite:
		err = s.refusal()
	default:
		s.resolved, err = filepath.EvalSymlinks(s.path)
	}
	return engine.TargetInfo{}, err
}

func (s *single) refusal() error {
	return &engine.GuardError{
		Reason: fmt.Sprintf("refusing to replace %s, which may hold changes that nobody has loaded", s.path),
		Remedy: "load and remove it, or pass --overwrite",
	}
}

func (s *single) create() (io.Writer, error) {
	if err := s.open(filepath.Dir(s.resolved)); err != nil {
		return nil, err
	}
	if s.replaced != nil { // a private file stays private
		return &s.draft, s.file.Chmod(s.replaced.Mode().Perm())
	}
	return &s.draft, nil
}

func (s *single) publish() (string, error) {
	err := s.saveAs(s.resolved, s.overwrite)
	if errors.Is(err, fs.ErrExist) {
		err = s.refusal()
	}
	if err != nil {
		return "", err
	}
	return s.path, nil
}

// stream is a destination that takes bytes as they come.
type stream struct{ w io.Writer }

func (stream) String() string                            { return "the changes" }
func (stream) inspect(string) (engine.TargetInfo, error) { return engine.TargetInfo{}, nil }
func (s stream) create() (io.Writer, error)              { return s.w, nil }
func (stream) publish() (string, error)                  { return "", nil }
func (stream) discard() error                            { return nil }
