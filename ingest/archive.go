package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/keydiff/keydiff/ingest/internal/archive"
	"github.com/keydiff/keydiff/internal/dumppath"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/internal/names"
)

var errNested = errors.New("this is an archive inside an archive; unpack the outer one")

// zipped reads a workbook, or else members of a zip archive.
func (s settings) zipped(ctx context.Context, in *input) (feed.Source, error) {
	if err := in.keepWhole(s.TempDir); err != nil {
		return nil, err
	}
	members, err := archive.Zip(in.file, in.size)
	has := func(name string) bool {
		return slices.ContainsFunc(members, func(m archive.Member) bool { return strings.EqualFold(m.Name, name) })
	}
	switch {
	case has("_rels/.rels"), has("xl/workbook.xml"), err != nil && formatOfName(in.name) == formatXLSX:
		return s.workbook(in)
	case err != nil:
		return nil, err
	case has("mimetype") && has("content.xml"):
		return nil, errors.New("this is an OpenDocument file; save it as .xlsx or CSV")
	case s.inArchive:
		return nil, errNested
	}
	return s.members(ctx, in, members)
}

// tarred reads members of a tar archive. One that can be read only once is listed as it is
// copied, so that a limit ends the copy too.
func (s settings) tarred(ctx context.Context, in *input) (_ feed.Source, err error) {
	if s.inArchive {
		return nil, errNested
	}
	var members []archive.Member
	if in.file != nil {
		r := io.NewSectionReader(in.file, 0, in.size)
		members, err = archive.Tar(r, func() int64 {
			at, _ := r.Seek(0, io.SeekCurrent) // which cannot fail
			return at
		})
	} else {
		err = in.readThrough(s.TempDir, func(r io.Reader) (err error) {
			var at atomic.Int64
			members, err = archive.Tar(counter{r, &at}, at.Load)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return s.members(ctx, in, members)
}

// members reads those that the fragment picks, or else the only one.
func (s settings) members(ctx context.Context, in *input, all []archive.Member) (feed.Source, error) {
	pattern, rest, _ := dumppath.Cut(s.fragment, func(start string) bool { return len(pick(all, start)) > 0 })
	picked := pick(all, pattern)
	if err := checkPicked(in.name, pattern, picked, all); err != nil {
		return nil, err
	}
	s.fragment, s.inArchive = rest, true
	var entries []entry
	for _, m := range picked {
		entries = append(entries, entry{name: in.name + "#" + m.Name, open: func(ctx context.Context) (*input, error) { return in.member(ctx, m) }})
		if m.Name != pattern {
			entries[len(entries)-1].partitions = partitions(".", m.Name)
		}
	}
	if len(entries) == 1 && entries[0].partitions == nil {
		d, err := s.openEntry(ctx, entries[0])
		if err == nil {
			in.onClose(d.close)
			in.once = d.streamed
		}
		return d.Source, err
	}
	for _, m := range all {
		if folder, _, found := strings.Cut("/"+m.Name, "/"+temporary+"/"); found {
			s.note(func(t *feed.Traits) { t.Temporary = in.name + "#" + (folder + "/" + temporary)[1:] })
		}
	}
	d, err := s.join(ctx, in.name+"#"+pattern, entries, nil)
	if err == nil {
		in.onClose(d.close)
	}
	return d.Source, err
}

// pick returns the members that have a name, or else the parts in such a folder, or else
// those that a glob matches. With no pattern it returns all the parts.
func pick(all []archive.Member, pattern string) (picked []archive.Member) {
	for _, m := range all {
		if m.Name == pattern {
			picked = append(picked, m)
		}
	}
	if picked != nil {
		return picked
	}
	for _, m := range all {
		inFolder := pattern == "" || strings.HasPrefix(m.Name, strings.TrimSuffix(pattern, "/")+"/")
		if (inFolder || dumppath.IsGlob(pattern) && dumppath.Match(pattern, m.Name)) && !slices.ContainsFunc(strings.Split(m.Name, "/"), isMarker) {
			picked = append(picked, m)
		}
	}
	slices.SortStableFunc(picked, func(a, b archive.Member) int { return strings.Compare(a.Name, b.Name) })
	return picked
}

func checkPicked(name, pattern string, picked, all []archive.Member) error {
	var parts []string
	for _, m := range pick(all, "") {
		parts = append(parts, m.Name)
	}
	switch {
	case len(parts)+len(picked) == 0:
		return errors.New("the archive holds no files")
	case len(picked) == 0:
		return fmt.Errorf("no member is named %q; the members are %s", pattern, names.List(parts))
	case pattern == "" && len(picked) > 1 && name == stdinName:
		return fmt.Errorf("the archive holds %s; save it to a file and name one, as in FILE#%s", names.List(parts), parts[0])
	case pattern == "" && len(picked) > 1:
		return fmt.Errorf("the archive holds %s; name one, as in %s#%s, or the parts of one dump with a glob, as in '%[2]s#**'", names.List(parts), name, parts[0])
	}
	for i := 1; i < len(picked); i++ {
		if picked[i].Name == picked[i-1].Name {
			return fmt.Errorf("the archive holds %q twice; unpack the one that you mean", picked[i].Name)
		}
	}
	for _, m := range all {
		if root, format := lakeOfFile(m.Name); format != "" && picked[0].Name != pattern && slices.ContainsFunc(picked, func(p archive.Member) bool { return strings.HasPrefix(p.Name, root) }) {
			return fmt.Errorf("the archive holds %s, whose superseded files would be read as rows; unpack it", format)
		}
	}
	return nil
}

// member returns the bytes of a file in the archive that in holds.
func (in *input) member(ctx context.Context, m archive.Member) (*input, error) {
	inner := &input{name: in.name + "#" + m.Name, size: m.Size, unchanged: in.unchanged}
	if m.Open == nil {
		inner.file = in.file
		inner.window(m.Offset, m.Offset+m.Size)
		return inner, nil
	}
	r, err := m.Open()
	if err != nil {
		return nil, err
	}
	inner.r = counter{inner.readAhead(ctx, unpacked{r}, func() { r.Close() }), &inner.taken}
	return inner, nil
}
