package dbtest

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Flavour is one of the servers that keydiff is tested on.
type Flavour struct {
	Name  string
	Start Starter
}

var flavours = []Flavour{
	{"sqlite", SQLite},
	{"postgres", Postgres},
	{"postgres18", Postgres18},
	{"pgbouncer", PgBouncer},
	{"mariadb", MariaDB},
	{"mysql8", MySQL8},
	{"mysql9", MySQL9},
}

// Flavours returns those that KEYDIFF_SERVERS names, with commas between, or all.
func Flavours() ([]Flavour, error) {
	names := os.Getenv("KEYDIFF_SERVERS")
	if names == "" {
		return flavours, nil
	}
	var chosen []Flavour
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(flavours, func(f Flavour) bool { return f.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("KEYDIFF_SERVERS: no server is named %q; there are %s", name, flavours)
		}
		chosen = append(chosen, flavours[i])
	}
	return chosen, nil
}

func (f Flavour) String() string { return f.Name }
