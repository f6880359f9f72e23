package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/keydiff/keydiff/engine"
)

var writeList = flag.String("write-list", "", "write the sample list to this folder, for a new format version")

var (
	sampleFirst = append(numbered(100, 199, "1.50"), "Ab,1", "aB,2", "~,3", ",4", "7,5", "7,5", "gone,6", "É,~")
	sampleNext  = append(numbered(100, 199, "1.5"), " ab,1.0", "AB,2", "~,3", ",4", "7,5", "7,6", "new,8", "é,n/a", "refused,9")
)

// writeSample makes a list with rules, spellings, a journal and a key in doubt.
func writeSample(t tester, list *engine.List) {
	_, err := list.Snapshot(t.Context(), sampleFirst.source())
	must(t, err)
	to := newSink()
	to.reject = func(c engine.Change) error { return map[string]error{"refused": errors.New("no")}[decode(c.Key)] }
	summary, _ := list.Sync(t.Context(), sampleNext.source(), to)
	equal(t, "the sample's counts", countsOf(summary), counts{2, 1, 1, 104})
}

var sampleOptions = byID(engine.Options{Shards: 4, Workers: 1,
	Rules: engine.Rules{Trim: true, IgnoreCase: true, Null: []string{"n/a"}, Types: map[string]string{"v": "decimal"}}})

// The folders in testdata/lists were written by releases, and are never edited.
func TestStoredListsOpenWhole(t *testing.T) {
	if *writeList != "" {
		list, err := engine.Open(*writeList, sampleOptions)
		must(t, err)
		writeSample(t, list)
		must(t, errors.Join(list.Close(), os.Remove(filepath.Join(*writeList, "lock"))))
	}
	dirs, err := filepath.Glob("testdata/lists/*")
	if must(t, err); len(dirs) == 0 {
		t.Fatal("there is no stored list")
	}
	for _, dir := range dirs {
		list, err := engine.Open(dir, engine.Options{DryRun: true, MaxDeletes: "100%"})
		must(t, err)
		status, err := list.Status(t.Context())
		must(t, err)
		equal(t, "status", fmt.Sprint(status.Keys, status.Rows, status.InDoubt, status.Target, len(status.Runs)), "107 109 1the sink2")
		_, got := diff(t, list.Source(), sampleNext.source(), engine.Options{})
		equal(t, "against its own dump", got, []string{"changed,refused,9"})
		_, got = diff(t, list.Source(), numbered(100, 199, "1.500").source(), engine.Options{})
		equal(t, "its keys' bytes", got, []string{"deleted,~,~", "deleted,7,~", "deleted,,~", "deleted,Ab,~", "deleted,aB,~",
			"deleted,new,~", "deleted,refused,~", "deleted,É,~"})
	}
}

func TestDigestIsTheSumOfRowHashes(t *testing.T) {
	changes, err := engine.Diff(t.Context(), table{"id,v"}.source(), table{"id,v", "k,", "j,~", "j,~"}.source(), byID(engine.Options{}))
	must(t, err)
	defer changes.Close()
	twice, once := xxh3.HashString128("j\xff\xff"), xxh3.HashString128("k\xff\xfe\xff")
	for batch, err := range changes.Batches(t.Context()) {
		must(t, err)
		equal(t, "two equal rows", batch.Changes[0].Digest.String(), fmt.Sprintf("b59fb3ea-%016x%016x", twice.Hi<<1|twice.Lo>>63, twice.Lo<<1))
		equal(t, "one row", batch.Changes[1].Digest.String(), fmt.Sprintf("b59fb3ea-%016x%016x", once.Hi, once.Lo))
	}
}

func sampleFiles(t tester) map[string]string {
	s := newState()
	writeSample(t, s.open(t, sampleOptions))
	return s.files(t)
}

func stateOf(files map[string]string) state {
	s := newState()
	for name, content := range files {
		s.Put(name, []byte(content))
	}
	return s
}

func verify(t tester, s state) error {
	list, err := engine.OpenFolder(s.Folder, engine.Options{Workers: 1})
	if err == nil {
		_, err = list.Status(t.Context())
	}
	return err
}

func TestDamageIsAnErrorAndNeverAnEmptyList(t *testing.T) {
	whole := sampleFiles(t)
	for name, content := range whole {
		kinds := map[string]func(files map[string]string){
			"missing":  func(files map[string]string) { delete(files, name) },
			"empty":    func(files map[string]string) { files[name] = "" },
			"cut off":  func(files map[string]string) { files[name] = content[:len(content)-2] },
			"zeroed":   func(files map[string]string) { files[name] = string(make([]byte, len(content))) },
			"reversed": func(files map[string]string) { b := []byte(content); slices.Reverse(b); files[name] = string(b) },
		}
		for at := 0; at < len(content); at += 7 {
			kinds[fmt.Sprint("byte ", at)] = func(files map[string]string) {
				files[name] = content[:at] + string([]byte{content[at] ^ 0x40}) + content[at+1:]
			}
		}
		for kind, damage := range kinds {
			files := maps.Clone(whole)
			damage(files)
			s, to := stateOf(files), newSink()
			err := verify(t, s)
			if _, ok := errors.AsType[*engine.DamagedError](err); !ok || !strings.Contains(err.Error(), name) {
				t.Fatalf("%s, %s: got %v", name, kind, err)
			}
			if list, err := engine.OpenFolder(s.Folder, engine.Options{}); err == nil {
				_, err = list.Sync(t.Context(), sampleFirst.source(), to)
				if err == nil || len(to.log) > 0 {
					t.Fatalf("%s, %s: a sync sent %v", name, kind, to.log)
				}
			}
			if !strings.HasPrefix(kind, "byte") {
				equal(t, "files after the refusal", s.files(t), files)
				equal(t, "keys after an overwrite", s.snapshot(t, numbered(1, 3, "a"), engine.Options{Overwrite: true}).status(t).Keys, 3)
			}
		}
	}
}

func TestNewerFormatIsNamedAndKept(t *testing.T) {
	files := sampleFiles(t)
	files["manifest.json"] = strings.Replace(files["manifest.json"], `"format": 1`, `"format": 2`, 1)
	_, err := engine.OpenFolder(stateOf(files).Folder, engine.Options{Overwrite: true})
	if err == nil || !strings.Contains(err.Error(), "newer keydiff") {
		t.Fatalf("got %v", err)
	}
}

// The manifest's checksum is made right, so that its values are reached.
func FuzzListReader(f *testing.F) {
	files := sampleFiles(f)
	var seed struct{ List json.RawMessage }
	must(f, json.Unmarshal([]byte(files["manifest.json"]), &seed))
	f.Add([]byte(seed.List), files["base-000001.kd"], files["journal-000001.kd"])
	f.Fuzz(func(t *testing.T, manifest []byte, base, journal string) {
		var list bytes.Buffer
		if json.Compact(&list, manifest) != nil {
			return
		}
		s := stateOf(map[string]string{"base-000001.kd": base, "journal-000001.kd": journal,
			"manifest.json": fmt.Sprintf(`{"format":1,"checksum":"%016x","list":%s}`, xxh3.Hash(list.Bytes()), list.Bytes())})
		err := verify(t, s)
		if _, damaged := errors.AsType[*engine.DamagedError](err); err != nil && !damaged && !errors.Is(err, engine.ErrNoList) {
			t.Fatal(err)
		}
	})
}

func TestAnotherProgramsManifestIsNeverReplaced(t *testing.T) {
	s := stateOf(map[string]string{"manifest.json": `{"name": "an app"}`})
	if _, err := engine.OpenFolder(s.Folder, engine.Options{Overwrite: true}); err == nil || !strings.Contains(err.Error(), "not keydiff's") {
		t.Fatalf("got %v", err)
	}
}
