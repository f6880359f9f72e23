package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/keydiff/keydiff/internal/settings"
)

// addSettingFlags adds the flags of the declared settings in a group.
func (j *job) addSettingFlags(group string) {
	addGroup(j.cmd, group, func() {
		for _, s := range settings.All {
			if s.Group == group {
				j.addSettingFlag(s)
			}
		}
	})
}

func (j *job) addForgetFlag() {
	o := &j.options.Engine
	addGroup(j.cmd, "Hash list", func() {
		j.cmd.Flags().Var(listFlag{add: func(names []string) error {
			o.Forget = append(o.Forget, names...)
			return nil
		}}, "forget", "turn off these remembered `SETTINGS`: "+strings.Join(settings.Forgettable(), ", "))
	})
	completeWith(j.cmd, "forget", settings.Forgettable()...)
}

// addSettingFlag makes false, and a list with no items, turn a setting off.
func (j *job) addSettingFlag(s settings.Setting) {
	flags, o := j.cmd.Flags(), &j.options.Engine
	addItems := func(add func(item string) error) func([]string) error {
		return func(items []string) error {
			if len(items) == 0 && s.Required {
				return errors.New("it is empty")
			}
			if len(items) == 0 {
				o.Forget = append(o.Forget, s.Flag)
			}
			for _, item := range items {
				if err := add(item); err != nil {
					return err
				}
			}
			return nil
		}
	}
	switch field := s.In(o).Addr().Interface().(type) {
	case *bool:
		flags.BoolVarP(field, s.Flag, s.Short, false, s.Usage)
		j.afterFlags = append(j.afterFlags, func() {
			if flags.Changed(s.Flag) && !*field {
				o.Forget = append(o.Forget, s.Flag)
			}
		})
	case *string:
		flags.FuncP(s.Flag, s.Short, s.Usage, func(text string) error {
			*field = strings.TrimSpace(text)
			if *field == "" { // as an unset shell variable would make it, and select everything
				return fmt.Errorf("it is empty; --forget %s turns it off", s.Flag)
			}
			return nil
		})
	case *[]string:
		flags.VarP(listFlag{
			add: addItems(func(item string) error {
				*field = append(*field, item)
				return nil
			}),
			literal: func(string) bool { return s.Literal },
		}, s.Flag, s.Short, s.Usage)
	case *map[string]string:
		flags.VarP(listFlag{
			add:     addItems(func(item string) error { return addPair(field, item, s) }),
			literal: func(text string) bool { return s.Literal || strings.Count(text, "=") == 1 && text[0] != '"' },
		}, s.Flag, s.Short, s.Usage)
	}
}

func addPair(pairs *map[string]string, item string, s settings.Setting) error {
	name, value, ok := strings.Cut(item, "=")
	if _, repeated := (*pairs)[name]; !ok || name == "" || repeated {
		form, _ := pflag.UnquoteUsage(&pflag.Flag{Usage: s.Usage})
		return fmt.Errorf("want %s, once for each column", form)
	}
	if *pairs == nil {
		*pairs = map[string]string{}
	}
	(*pairs)[name] = value
	return nil
}
