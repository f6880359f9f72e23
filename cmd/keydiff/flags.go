package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"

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
		if f.Value.Type() == "stringToString" {
			f.DefValue = "" // or help would show an empty map as a default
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
