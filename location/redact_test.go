package location_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/keydiff/keydiff/location"
)

func TestPasswordsAreHiddenAndTheRestStays(t *testing.T) {
	const rest = ` line 2: column "mail": "kim:x@example.org" is not an int; password=x`
	t.Chdir(t.TempDir())
	if err := os.Mkdir("dumps", 0o700); err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]string{
		"postgres://me:s3cret@db/shop#t":           "postgres://me:***@db/shop#t",
		`postgress://me:s3/c#r"e@t@db/shop`:        "postgress://me:***@db/shop",
		"--to=postgres:/me:s3cret@db":              "--to=postgres:/me:***@db",
		"postgres://db/shop?a=b&password=s3cret#t": "postgres://db/shop?a=b&password=***#t",
		"host=db password='s3 cret' user=me":       "host=db password=*** user=me",
		"Server=db;Pwd={s3;cret};Uid=me":           "Server=db;Pwd=***;Uid=me",
		"me:s3cret@tcp(db:3306)/shop":              "me:***@tcp(db:3306)/shop",
		"me:s3cret@/shop":                          "me:***@/shop",
		"mysql://me:s3cret@tcp(db:3306)/shop":      "mysql://me:***@tcp(db:3306)/shop",
		"me:s3cret@db.invalid:5432/shop":           "me:***@db.invalid:5432/shop",
		"me:s3cret@db.invalid/shop":                "me:***@db.invalid/shop",
		"me/s3cret@db.invalid:1521/shop":           "me/***@db.invalid:1521/shop",
		"me/s3cret@//db/shop":                      "me/***@//db/shop",
		"me/s3cret@db":                             "me/***@db",
		"me/s3cret@db.invalid/shop#t":              "me/***@db.invalid/shop#t",
		"dumps/me@work/a.csv":                      "dumps/me@work/a.csv",
		"sqlite:me@work/shop.db#t":                 "sqlite:me@work/shop.db#t",
		"postgres://me@db:5432/shop#t":             "postgres://me@db:5432/shop#t",
		`password == "x"`:                          `password == "x"`,
		`C:\dumps\me@(work).csv`:                   `C:\dumps\me@(work).csv`,
	} {
		for _, form := range []string{"%s", "%q"} {
			got := location.Redact(fmt.Sprintf(form, address)+rest, address)
			if want := fmt.Sprintf(form, want) + rest; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
}

func TestNoErrorOfAJobHoldsAPassword(t *testing.T) {
	kinds, dump := location.Builtin(), "../examples/monday.csv"
	for _, address := range []string{"postgres://me:s3cret@db.invalid/shop#t", "me:s3cret@tcp(db.invalid)/shop", "host=db.invalid password=s3cret", "me/s3cret@db.invalid"} {
		state, o := t.TempDir(), location.Options{}
		_, asSource := kinds.Snapshot(t.Context(), address, state, o)
		_, asList := kinds.Snapshot(t.Context(), dump, address, o)
		_, asTarget := kinds.Sync(t.Context(), dump, state, address, o)
		_, asOutput := kinds.Diff(t.Context(), dump, dump, location.Options{Outputs: map[string]string{"out": address}})
		for i, err := range []error{asSource, asList, asTarget, asOutput} {
			if err == nil || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("%s in role %d: %v", address, i, err)
			}
		}
	}
}
