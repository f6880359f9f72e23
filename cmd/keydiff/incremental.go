package main

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// addFilterFlags adds the flags that choose rows.
func (j *job) addFilterFlags() {
	flags, o := j.cmd.Flags(), &j.options
	addGroup(j.cmd, "Selection", func() {
		flags.Func("where", "keep only the rows that match `EXPR`, such as 'state == \"on\" and age > 30'; a hash list remembers it, until --where true", expression(&o.Where))
		flags.Func("deleted-when", "rows that match `EXPR` are tombstones, and a key with no others is deleted", expression(&o.DeletedWhen))
	})
}

// addPartialFlag adds the flag for a source that is not the whole table.
func (j *job) addPartialFlag() {
	addGroup(j.cmd, "Selection", func() {
		j.cmd.Flags().BoolVar(&j.options.Partial, "partial", false, "the source has only some keys, each with all its rows, so absence deletes nothing")
	})
}

// addRecordFlags adds the flags that say what a target keeps.
func (j *job) addRecordFlags() {
	flags, o := j.cmd.Flags(), &j.options
	addGroup(j.cmd, "Selection", func() {
		flags.Func("scope", "own only the part of a shared table with `COLUMN=VALUE`; may be repeated", func(text string) error {
			column, value, ok := strings.Cut(text, "=")
			if _, repeated := o.Scope[column]; !ok || column == "" || repeated {
				return errors.New("want COLUMN=VALUE, once for each column")
			}
			if o.Scope == nil {
				o.Scope = map[string]string{}
			}
			o.Scope[column] = value
			return nil
		})
		flags.BoolVar(&o.Collapse, "collapse", false, "deliver one record per key, with a sorted list where a column has several values")
		flags.StringSliceVar(&o.Lists, "list", nil, "collapse, making these `COLUMNS` always lists; the others keep their types")
	})
}

// addFullFlags adds the flags that end a series of incremental runs.
func (j *job) addFullFlags() {
	flags, o := j.cmd.Flags(), &j.options
	addGroup(j.cmd, "Selection", func() {
		flags.Func("full-every", "with --since-column, compare everything once the last full run has this `AGE`: 12h, 7d, 0 for now, or never (default: 24h)",
			func(text string) (err error) {
				o.FullEvery, err = parseAge(text)
				return err
			})
	})
}

func (j *job) checkFullFlags() error {
	if j.cmd.Flags().Changed("since-column") {
		return nil
	}
	return refuseUnused(j.cmd, "without --since-column", "full-every")
}

// expression refuses an empty one, which an unset shell variable would give and
// which would select everything.
func expression(store *string) func(string) error {
	return func(text string) error {
		if *store != "" {
			return errors.New("give one expression, and join conditions with and")
		}
		if *store = strings.TrimSpace(text); *store == "" {
			return errors.New("the expression is empty")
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
