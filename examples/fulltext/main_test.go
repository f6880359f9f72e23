package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/engine"
)

// person has a row of the dump for each skill.
type person struct {
	name   string
	skills []string
}

func word(r *rand.Rand) string {
	syllables := [...]string{"ba", "ke", "li", "mo", "nu", "ra", "so", "ti"}
	return syllables[r.IntN(8)] + syllables[r.IntN(8)] + syllables[r.IntN(8)]
}

func newPerson(r *rand.Rand) person {
	return person{word(r) + " " + word(r), []string{word(r), word(r), word(r)}[:1+r.IntN(3)]}
}

func writeDump(t *testing.T, people map[int]person) string {
	text := []byte("id,name,skill\n")
	for id, p := range people {
		for _, skill := range p.skills {
			text = fmt.Appendf(text, "%d,%s,%s\n", id, p.name, skill)
		}
	}
	path := filepath.Join(t.TempDir(), "people.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheIndexFollowsTheDump(t *testing.T) {
	const size = 50_000
	r, dir, people := rand.New(rand.NewPCG(1, 2)), t.TempDir(), map[int]person{}
	night := func(added, changed, deleted int64) {
		t.Helper()
		s, err := update(t.Context(), dir, writeDump(t, people), []string{"id"})
		if err != nil || s.Added != added || s.Changed != changed || s.Deleted != deleted {
			t.Fatalf("got %+v, %v", s, err)
		}
		for _, query := range []string{"juggling", word(r), word(r), word(r), word(r)} {
			var want []string
			for id, p := range people {
				if slices.Contains(p.skills, query) || slices.Contains(strings.Fields(p.name), query) {
					want = append(want, strconv.Itoa(id))
				}
			}
			got, err := search(t.Context(), dir, query)
			slices.Sort(got)
			slices.Sort(want)
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s: found %d people, %v; want %d", query, len(got), err, len(want))
			}
		}
	}

	for id := range size {
		people[id] = newPerson(r)
	}
	night(size, 0, 0)
	for id := range 300 {
		people[size+id] = newPerson(r)
		people[id] = person{people[id].name, []string{"juggling"}}
		delete(people, 1000+id)
	}
	night(300, 300, 300)
	night(0, 0, 0)

	if err := os.Remove(filepath.Join(dir, "index.db")); err != nil {
		t.Fatal(err)
	}
	if _, err := update(t.Context(), dir, writeDump(t, people), []string{"id"}); !errors.As(err, new(*engine.GuardError)) {
		t.Errorf("a lost index gave %v", err)
	}
}
