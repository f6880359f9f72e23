package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// store is any target for dumps of the columns id and v.
type store struct {
	flags []string
	rows  func() []string
	// single is set if a key may have only one row.
	single bool
}

func tableStore(j *job, shape string) store {
	switch shape {
	case "unique":
		j.sql("CREATE TABLE t (id integer PRIMARY KEY, v varchar(20))")
	case "unindexed":
		j.sql("CREATE TABLE t (id varchar(20), v text)")
	}
	return store{[]string{"--to", j.table("t")}, func() []string { return j.rows("SELECT id, v FROM t") }, shape == "unique"}
}

// storeCommand makes the test binary a document store, for exec: to run.
const storeCommand = "load-batch"

func commandStore(j *job) store {
	self, err := os.Executable()
	j.must(err)
	path := filepath.Join(j.dir, "documents.json")
	j.write("empty.csv", "id,v\n")
	j.run(0, "snapshot", "empty.csv", "-k", "id", "--state", "state")
	return store{flags: []string{"--to", fmt.Sprintf(`exec:"%s" %s "%s"`, self, storeCommand, path)}, rows: func() (rows []string) {
		documents, err := readDocuments(path)
		j.must(err)
		for _, d := range documents {
			rows = append(rows, d...)
		}
		return rows
	}}
}

func readDocuments(path string) (map[string][]string, error) {
	documents := map[string][]string{}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return documents, nil
	}
	return documents, errors.Join(err, json.Unmarshal(data, &documents))
}

func loadBatch(path string) error {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	documents, err := readDocuments(path)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for decoder := json.NewDecoder(os.Stdin); decoder.More(); {
		var line map[string]string
		if err := decoder.Decode(&line); err != nil {
			return err
		}
		id := line["id"]
		if !seen[id] && line["_op"] != "added" { // so a wrong "added" shows as a duplicate
			delete(documents, id)
		}
		if seen[id] = true; line["_op"] != "deleted" {
			documents[id] = append(documents[id], id+","+line["v"])
		}
	}
	data, err := json.Marshal(documents)
	if err = errors.Join(err, os.WriteFile(path+".new", data, 0o600)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// dump writes rows for most of so many keys, and returns them with the arguments
// that deliver them. Few values make keys return to what they once were.
func (s store) dump(j *job, random *rand.Rand, keys int) (rows, arguments []string) {
	for id := range keys {
		n := []int{0, 1, 1, 1, 2, 3}[random.IntN(6)]
		if s.single {
			n = min(n, 1)
		}
		for range n {
			rows = append(rows, fmt.Sprintf("%d,v%d", id, random.IntN(2)))
		}
	}
	random.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
	j.write("dump.csv", "id,v\n"+strings.Join(rows, "\n")+"\n")
	return rows, slices.Clip(append([]string{"sync", "dump.csv", "-k", "id", "--state", "state", "--max-deletes", "100%"}, s.flags...))
}
