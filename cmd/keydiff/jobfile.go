package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/keydiff/keydiff/internal/names"
	"github.com/keydiff/keydiff/location"
)

func addJobFlag(cmd *cobra.Command) {
	cmd.Annotations = map[string]string{}
	cmd.Flags().String("job", "", "take the arguments and flags that are not given here from the TOML `FILE`")
	cobra.CheckErr(cmd.MarkFlagFilename("job", "toml"))
}

// readOperands applies the job file, if there is one, and returns the command's
// arguments. In the file they go by the names in want.
func readOperands(cmd *cobra.Command, args, want []string) ([]string, error) {
	if job := cmd.Flags().Lookup("job"); job.Changed {
		stored, err := applyJobFile(cmd, job.Value.String(), want)
		if err != nil {
			return nil, fmt.Errorf("job file %s: %w", job.Value, err)
		}
		if len(args) == 0 {
			args = stored
		}
	}
	switch expected := strings.ToUpper(strings.Join(want, " and ")); {
	case len(args) == len(want):
		return args, nil
	case len(want) == 0:
		return nil, usageError(cmd, fmt.Errorf("%s takes only flags, but got %q", cmd.Name(), args[0]))
	case len(args) < len(want):
		return nil, usageError(cmd, fmt.Errorf("%s needs %s", cmd.Name(), expected))
	default:
		shown := slices.Clone(args)
		for i, arg := range shown {
			shown[i] = location.Redact(arg, arg) // before a long one is cut short
		}
		return nil, fmt.Errorf("%s takes only %s, but got %s; to read part files as one dump, put the glob in quotes",
			cmd.Name(), expected, names.List(shown))
	}
}

func applyJobFile(cmd *cobra.Command, path string, operands []string) (args []string, err error) {
	settings, err := readJobFile(path)
	if err != nil {
		return nil, err
	}
	if len(operands) == 0 {
		// status looks at the list of any job.
		maps.DeleteFunc(settings, func(name string, _ any) bool { return name != "state" })
	}
	for _, name := range operands {
		if setting, ok := settings[name]; ok {
			text, err := settingText(cmd, setting)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			args = append(args, text)
		}
		delete(settings, name)
	}
	known := slices.Clone(operands)
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Name != "job" && f.Name != "help" {
			known = append(known, f.Name)
		}
	})
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(known, name) {
			if near, ok := names.Nearest(name, known); ok {
				return nil, fmt.Errorf("%s has no setting %q; did you mean %q?", cmd.Name(), name, near)
			}
			return nil, usageError(cmd, fmt.Errorf("%s has no setting %q", cmd.Name(), name))
		}
		if flag := cmd.Flags().Lookup(name); !flag.Changed {
			if err := setFlag(cmd, flag, settings[name]); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return args, nil
}

func readJobFile(path string) (settings map[string]any, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	err = toml.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &settings)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return settings, err
}

// setFlag gives a flag a value, a list of values, or a table of NAME=VALUE pairs.
func setFlag(cmd *cobra.Command, flag *pflag.Flag, setting any) error {
	var values []any
	var prefixes []string
	switch setting := setting.(type) {
	case []any:
		values, prefixes = setting, make([]string, len(setting))
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(setting)) {
			values, prefixes = append(values, setting[name]), append(prefixes, name+"=")
		}
	default:
		text, err := settingText(cmd, setting)
		if err != nil {
			return err
		}
		flag.Changed = true
		return flag.Value.Set(text)
	}
	list, isList := flag.Value.(listFlag)
	if !isList {
		return errors.New("want one value")
	}
	items := make([]string, len(values))
	for i, value := range values {
		text, err := settingText(cmd, value)
		if err != nil {
			return err
		}
		items[i] = prefixes[i] + text
	}
	flag.Changed = true
	return list.add(items)
}

// settingText notes each text among the command's annotations, so that no error
// shows a password in it.
func settingText(cmd *cobra.Command, setting any) (string, error) {
	switch setting := setting.(type) {
	case string:
		text, err := expandEnvironment(setting)
		cmd.Annotations["job "+setting] = text
		return text, err
	case bool, int64:
		return fmt.Sprint(setting), nil
	}
	return "", errors.New("want text in quotes, a whole number, true or false")
}
