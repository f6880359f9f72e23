// Package store keeps a hash list in a folder, as a base, a journal and the
// manifest that makes them one list. docs/stored-format.md gives the bytes.
//
// Files are written and synced before a manifest names them, and a manifest is
// replaced by a rename. So a crash at any point leaves the list as some manifest
// described it.
package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/internal/disk"
	"github.com/keydiff/keydiff/internal/shard"
)

const (
	// Version is that of the format which this package writes.
	Version = 1
	// ManifestName is the file by which a state folder is known.
	ManifestName = "manifest.json"

	draftName = ManifestName + ".new"
	hashName  = "xxh3-128"
)

// Damage is a fault in one of a list's files.
type Damage struct{ File, Fault string }

func (d *Damage) Error() string { return d.File + " " + d.Fault }

// ErrNewer is the error for a list of a later format.
var ErrNewer = errors.New("the hash list was written by a newer keydiff; upgrade this one")

// ErrForeign is the error for a manifest with nothing of a list beside it.
var ErrForeign = errors.New("the folder for the hash list has a " + ManifestName + " that is not keydiff's; name another folder")

// checksum is written as text, since JSON numbers are not safe at 64 bits.
type checksum uint64

func (c checksum) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(c)), nil }

func (c *checksum) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%016x", (*uint64)(c))
	return err
}

// extend returns the checksum of what c covers followed by parts.
func (c checksum) extend(parts ...[]byte) checksum {
	for _, p := range parts {
		c = checksum(xxh3.HashSeed(p, uint64(c)))
	}
	return c
}

type envelope struct {
	Format   int             `json:"format"`
	Checksum checksum        `json:"checksum"`
	List     json.RawMessage `json:"list"`
}

type manifest struct {
	Hash string `json:"hash"`
	// Generation names the base and the journal. It is 0 while the first base is
	// being written, which tells that from a manifest that was lost.
	Generation int64      `json:"generation"`
	Bits       shard.Bits `json:"partition_bits"`
	KeyWidth   int        `json:"key_width"`
	Base       extent     `json:"base"`
	Journal    extent     `json:"journal"`
	// Unconfirmed are the ranges of the journal whose keys are in doubt.
	Unconfirmed [][2]int64      `json:"unconfirmed"`
	Settings    json.RawMessage `json:"settings"`
}

// extent is the part of a file that counts, and the checksum of its directory or
// its frames' directories.
type extent struct {
	Size     int64    `json:"size"`
	Checksum checksum `json:"checksum"`
}

func baseName(generation int64) string { return fmt.Sprintf("base-%06d.kd", generation) }

func journalName(generation int64) string { return fmt.Sprintf("journal-%06d.kd", generation) }

// generationOf returns 0 for a file that is no base or journal.
func generationOf(name string) (generation int64) {
	for _, form := range []string{"base-%d.kd", "journal-%d.kd"} {
		if _, err := fmt.Sscanf(name, form, &generation); err == nil && (name == baseName(generation) || name == journalName(generation)) {
			return generation
		}
	}
	return 0
}

func decodeManifest(text []byte) (m manifest, err error) {
	var e envelope
	var compact bytes.Buffer
	if json.Unmarshal(text, &e) != nil || e.Format < 1 {
		return m, &Damage{ManifestName, "is not a keydiff manifest"}
	}
	if e.Format > Version {
		return m, fmt.Errorf("%w (it has format %d, and this one reads up to %d)", ErrNewer, e.Format, Version)
	}
	if json.Compact(&compact, e.List) != nil || checksum(0).extend(compact.Bytes()) != e.Checksum {
		return m, &Damage{ManifestName, "fails its checksum"}
	}
	if json.Unmarshal(e.List, &m) != nil || m.Hash != hashName || m.Bits > shard.MaxBits || m.Generation < 0 ||
		m.Generation > 0 && m.KeyWidth < 1 || m.Journal.Size < 0 {
		return m, &Damage{ManifestName, "holds values that its format does not allow"}
	}
	return m, nil
}

func (m manifest) write(folder disk.Folder) error {
	m.Hash = hashName
	list, err := json.Marshal(m)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(envelope{Version, checksum(0).extend(list), list}, "", "  ")
	if err != nil {
		return err
	}
	if err := writeFile(folder, draftName, append(text, '\n')); err != nil {
		return err
	}
	if err := folder.Rename(draftName, ManifestName); err != nil {
		return err
	}
	return folder.Sync()
}

func writeFile(folder disk.Folder, name string, content []byte) error {
	f, err := folder.Open(name, disk.Create)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(content, 0)
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
