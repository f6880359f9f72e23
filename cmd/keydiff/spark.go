package main

import (
	"bufio"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/spf13/cobra"

	"github.com/keydiff/keydiff/engine"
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
			streams := arrowStreams{in: bufio.NewReader(cmd.InOrStdin()), out: cmd.OutOrStdout()}
			job, err := streams.in.ReadBytes('\n')
			if err != nil {
				return fmt.Errorf("reading the job: %w", err)
			}
			err = engine.RunShardStep(cmd.Context(), args[0], job, streams.next, streams.emit)
			if err != nil || streams.writer == nil {
				return err
			}
			return streams.writer.Close()
		},
	}
}

// arrowStreams reads Arrow streams that follow each other, and writes one.
type arrowStreams struct {
	in     *bufio.Reader
	reader *ipc.Reader
	out    io.Writer
	writer *ipc.Writer
}

func (s *arrowStreams) next() (_ engine.Source, err error) {
	for s.reader != nil && s.reader.Next() {
		// A step may want only a stream's schema.
	}
	if s.reader, err = ipc.NewReader(s.in); err != nil {
		return nil, err
	}
	return s.reader, nil
}

func (s *arrowStreams) emit(batch arrow.RecordBatch) error {
	if s.writer == nil {
		s.writer = ipc.NewWriter(s.out, ipc.WithSchema(batch.Schema()))
	}
	return s.writer.Write(batch)
}
