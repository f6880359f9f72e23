package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/keydiff/keydiff/internal/bench/timing"
)

// Where the results are kept, from the root of the repository.
const (
	storePath = "bench/results.json"
	chartPath = "docs/benchmarks.svg"
	pagePath  = "BENCHMARKS.md"
)

// PagePath returns the path of the page that Save writes.
func PagePath(root string) string { return filepath.Join(root, pagePath) }

// Setting is where and when a section was measured.
type Setting struct {
	Host  timing.Host `json:"host"`
	Peers []string    `json:"peers"`
	Date  string      `json:"date"`
}

// Section is a table of cases that were measured together.
type Section struct {
	Setting
	Cases  []Case         `json:"cases"`
	Stages *timing.Report `json:"stages,omitempty"`
}

// Store holds the latest results of each section, by name.
type Store map[string]*Section

// Load reads the results under root. There need not be any.
func Load(root string) (Store, error) {
	s, path := Store{}, filepath.Join(root, storePath)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Update replaces a section, or if partial is set only the cases that next has.
func (s Store) Update(name string, next *Section, partial bool) {
	known := s[name]
	switch {
	case len(next.Cases) == 0:
		return
	case known == nil || !partial:
		s[name] = next
		return
	}
	known.Setting = next.Setting
	if next.Stages != nil {
		known.Stages = next.Stages
	}
	for _, c := range next.Cases {
		if i := slices.IndexFunc(known.Cases, func(k Case) bool { return k.Name == c.Name }); i >= 0 {
			known.Cases[i] = c
		} else {
			known.Cases = append(known.Cases, c)
		}
	}
}

// Save writes the results, the chart and the page under root.
func (s Store) Save(root string) error {
	write := func(name string, data []byte) error {
		path := filepath.Join(root, name)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
	}
	data, err := json.MarshalIndent(s, "", " ")
	if err != nil {
		return err
	}
	if err := write(storePath, append(data, '\n')); err != nil {
		return err
	}
	page, err := s.Page()
	if err != nil {
		return err
	}
	return errors.Join(write(pagePath, page), write(chartPath, []byte(s.Chart())))
}
