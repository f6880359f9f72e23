package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/keydiff/keydiff/cmd/keydiff/internal/screen"
)

type flagGroup struct {
	title string
	flags *pflag.FlagSet
}

// flagGroups returns a command's flags by title, in the order of definition.
func flagGroups(cmd *cobra.Command) []flagGroup {
	var groups []flagGroup
	byTitle := map[string]*pflag.FlagSet{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		title := "General"
		if given := f.Annotations[groupAnnotation]; given != nil {
			title = given[0]
		}
		if byTitle[title] == nil {
			byTitle[title] = pflag.NewFlagSet(title, pflag.ContinueOnError)
			byTitle[title].SortFlags = false
			groups = append(groups, flagGroup{title, byTitle[title]})
		}
		byTitle[title].AddFlag(f)
	})
	return groups
}

func printGroupedUsage(cmd *cobra.Command) error {
	w := cmd.OutOrStderr()
	text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
	// Cobra collects this text in a buffer, so ask the root for the terminal.
	width := screen.New(cmd.Root().OutOrStdout()).Columns
	for _, group := range flagGroups(cmd) {
		text += fmt.Sprintf("\n%s:\n%s", group.title, group.flags.FlagUsagesWrapped(width))
	}
	_, err := fmt.Fprint(w, text)
	return err
}
