package main

import (
	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/internal/sparkstep"
)

func newSparkCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "spark STEP",
		Short:  "Do one step of a Spark job",
		Hidden: true,
		Long: `Do one step for the Python module keydiff_spark, which runs this on its driver
and in its tasks. Standard input is a line of JSON and then the step's Arrow
streams. Standard output is an Arrow stream, or empty.`,
		Example: "  keydiff spark hash < task > pieces.arrows",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return sparkstep.Serve(cmd.Context(), args[0], cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
