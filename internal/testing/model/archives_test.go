package model

import (
	"errors"
	"maps"
	"slices"

	"github.com/keydiff/keydiff/internal/testing/pack"
)

// codec compresses a file.
type codec struct {
	extension string
	apply     func(string) string
}

var codecs = []codec{{".gz", pack.Gzip}, {".xz", pack.XZ}}

func (c codec) compress(data []byte, err error) ([]byte, error) {
	return []byte(c.apply(string(data))), err
}

// archive holds files, which it takes as names and contents in turn.
type archive struct {
	extension string
	apply     func(files ...string) string
}

var archives = []archive{
	{".zip", pack.Zip}, {".tar", pack.Tar}, {".tgz", func(files ...string) string { return pack.Gzip(pack.Tar(files...)) }},
}

func (a archive) pack(members map[string]func() ([]byte, error)) (_ []byte, err error) {
	var files []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		data, failure := members[name]()
		files, err = append(files, name, string(data)), errors.Join(err, failure)
	}
	return []byte(a.apply(files...)), err
}
