package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// groupAnnotation holds the title under which help lists a flag.
const groupAnnotation = "keydiff_group"

// addGroup gives a title to the flags that add defines, and returns their names.
func addGroup(cmd *cobra.Command, title string, add func()) (added []string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	known := map[string]bool{}
	flags.VisitAll(func(f *pflag.Flag) { known[f.Name] = true })
	add()
	flags.VisitAll(func(f *pflag.Flag) {
		if known[f.Name] {
			return
		}
		added = append(added, f.Name)
		if f.Annotations[groupAnnotation] == nil {
			_ = flags.SetAnnotation(f.Name, groupAnnotation, []string{title}) // fails only for an unknown flag
		}
	})
	cmd.SetUsageFunc(printGroupedUsage)
	return added
}

// refuseUnused returns an error if any of flags was given, since each of them
// would have no effect. why completes the sentence.
func refuseUnused(cmd *cobra.Command, why string, flags ...string) error {
	for _, name := range flags {
		if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Value.String() != "false" {
			return fmt.Errorf("--%s has no effect %s", name, why)
		}
	}
	return nil
}

// takeOnce makes a second value an error for every flag that takes one.
func takeOnce(flags *pflag.FlagSet) {
	flags.VisitAll(func(f *pflag.Flag) {
		if _, isList := f.Value.(listFlag); !isList {
			f.Value = &onceFlag{Value: f.Value}
		}
	})
}

type onceFlag struct {
	pflag.Value
	given *string
}

var errGivenTwice = errors.New("it was given twice, and takes one value")

// Set lets a switch be repeated, which loses nothing.
func (f *onceFlag) Set(text string) error {
	if f.given != nil && (f.Type() != "bool" || *f.given != text) {
		return errGivenTwice
	}
	f.given = &text
	return f.Value.Set(text)
}

// listFlag takes several items: between commas, from repeats of the flag, or from
// an array or a table of a job file.
type listFlag struct {
	add func(items []string) error
	// literal reports whether a text is one item. It may be nil.
	literal func(text string) bool
}

func (f listFlag) String() string { return "" }
func (f listFlag) Type() string   { return "list" }

func (f listFlag) Set(text string) error {
	if f.literal != nil && f.literal(text) {
		return f.add([]string{text})
	}
	lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		return err
	}
	return f.add(slices.Concat(lines...))
}

// positiveDuration returns the parser of a flag that is a length of time.
func positiveDuration(store *time.Duration) func(string) error {
	return func(text string) (err error) {
		*store, err = time.ParseDuration(text)
		if err != nil || *store <= 0 {
			return errors.New("want a duration of more than 0, such as 30s or 10m")
		}
		return nil
	}
}

// parseAge reads a value of Options.FullEvery.
func parseAge(text string) (time.Duration, error) {
	if text == "never" {
		return -1, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		text = strconv.FormatUint(24*days, 10) + "h"
	}
	age, err := time.ParseDuration(text)
	if err != nil || age < 0 {
		return 0, errors.New("want an age such as 12h or 7d, 0, or never")
	}
	return max(age, time.Nanosecond), nil
}

// atLeast returns the parser of a flag that is a whole number.
func atLeast(least int, store func(int)) func(string) error {
	return func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < least {
			return fmt.Errorf("want a whole number of at least %d", least)
		}
		store(n)
		return nil
	}
}

// parseSize reads a number of bytes. Every unit is a power of two, so 128MB,
// 128M and 128MiB are the same.
func parseSize(text string) (int64, error) {
	n, err := humanize.ParseBytes(regexp.MustCompile(`(?i)([kmgt])b?$`).ReplaceAllString(text, "${1}iB"))
	if err != nil || n == 0 || n > math.MaxInt64 {
		return 0, errors.New("want a size such as 512MB or 4GB")
	}
	return int64(n), nil
}
