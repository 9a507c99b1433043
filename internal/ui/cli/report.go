package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/ui/report"
)

func (a *app) reportCommand() *cobra.Command {
	var junit, html bool
	var output string
	cmd := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Write a report of a run as Markdown, JUnit XML or HTML",
		Long: `Write what a run did and what was verified: as Markdown for a pull request, as
JUnit XML for CI, or as one HTML page with a timeline and each step's diff,
checks and cost. The exit code is 0 whatever state the run is in.`,
		Example: `  ralph squad report
  ralph squad report --junit -o junit.xml
  ralph squad report --html > report.html`,
		Args:              arguments(0, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			if junit && html {
				return usageError(cmd, errors.New("a report has one format: pass --junit or --html, not both"))
			}
			if !junit && !html {
				extension := strings.ToLower(filepath.Ext(output))
				junit = extension == ".xml"
				html = extension == ".html"
			}
			r, err := a.loadReport(firstArgument(args))
			if err != nil {
				return err
			}
			var out bytes.Buffer
			switch {
			case junit:
				err = r.JUnit(&out)
			case html:
				err = r.HTML(&out)
			default:
				out.WriteString(r.Markdown())
			}
			if err != nil {
				return err
			}
			if output != "" && output != "-" {
				return os.WriteFile(output, out.Bytes(), 0o666)
			}
			_, err = out.WriteTo(a.stdout)
			return err
		},
	}
	cmd.Flags().BoolVar(&junit, "junit", false, "write JUnit XML, with a test case for each step")
	cmd.Flags().BoolVar(&html, "html", false, "write one self-contained page")
	cmd.Flags().StringVarP(&output, "output", "o", "",
		"write to `FILE` instead of stdout; a name that ends in .html or .xml chooses that format")
	return cmd
}

func (a *app) loadReport(run string) (*report.Report, error) {
	sq, err := a.openToRead()
	if err != nil {
		return nil, err
	}
	defer sq.Close()
	status, err := sq.Status(run)
	if err != nil {
		return nil, err
	}
	return report.Load(sq, status, masker())
}
