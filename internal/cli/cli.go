// Package cli is decom's command line. It turns flags into requests for the
// deletion service, and that service's messages into text.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/version"
	"github.com/decom-project/decom/starter"
)

// The exit codes are a contract.
const (
	exitOK       = 0
	exitError    = 1
	exitUsage    = 2
	exitBlocked  = 3
	exitNotFound = 4
	exitTimeout  = 5
)

// exit ends a command with a code, and with one line if it has a message.
type exit struct {
	code    int
	message string
}

func (e *exit) Error() string { return e.message }

func exitWith(code int, format string, args ...any) *exit {
	return &exit{code, fmt.Sprintf(format, args...)}
}

// app is what all commands share.
type app struct {
	stdin, stdout, stderr *os.File

	remote         remote
	output         string
	timeout        time.Duration
	ignoreNotFound bool
	yes            bool
	// schedule is the time that a delete was given. Such a command ends once the deletion is scheduled.
	schedule *pb.Schedule
	// ran says that the command line was understood, so that an error is not one of usage.
	ran bool
}

// Run runs one command and returns its exit code.
func Run(ctx context.Context, args []string, stdin, stdout, stderr *os.File) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	ended, ok := errors.AsType[*exit](err)
	switch {
	case ok:
	case !a.ran:
		ended = exitWith(exitUsage, "%v (see %s --help)", err, command.CommandPath())
	case errors.Is(err, starter.ErrUnknown):
		ended = exitWith(exitNotFound, "%v; decom list shows the ids", err)
	default:
		ended = exitWith(exitError, "%v", err)
	}
	if ended.message != "" {
		fmt.Fprintln(stderr, "decom:", oneLine(ended.message))
	}
	return ended.code
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "decom",
		Short: "Delete a Kubernetes cluster: all of it, only it, and say so only when it is true",
		Long: `decom deletes a Kubernetes cluster: all of it, only it, and it says so only when that is true.

Exit codes: 0 gone and verified, 1 error, 2 wrong usage, 3 blocked until a person acts,
4 nothing of that name was found, 5 --timeout passed.`,
		SilenceErrors: true, SilenceUsage: true, Version: version.String(),
	}
	root.PersistentFlags().StringVarP(&a.output, "output", "o", "text", "text or json")
	complete(root, "output", "text", "json")
	root.AddCommand(a.planCommand(), a.deleteCommand(), a.statusCommand(), a.reportCommand(), a.waitCommand(),
		a.approveCommand(), a.rescheduleCommand(), a.cancelCommand(), a.listCommand(), a.scanCommand(), a.serveCommand(), a.envCommand(), a.versionCommand())
	return root
}

// run checks the shared flags, and applies --timeout to a command's work.
func (a *app) run(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if a.output != "text" && a.output != "json" {
			return fmt.Errorf("--output is %.40q; it must be text or json", a.output)
		}
		if a.timeout < 0 {
			return fmt.Errorf("--timeout is %s; it cannot be negative", a.timeout)
		}
		if err := a.remote.check(command); err != nil {
			return err
		}
		a.ran = true
		ctx := command.Context()
		if a.timeout > 0 {
			// A deadline would be passed on to Temporal, whose error could come first and look like a failure.
			var cancel context.CancelCauseFunc
			ctx, cancel = context.WithCancelCause(ctx)
			defer cancel(nil)
			defer time.AfterFunc(a.timeout, func() { cancel(context.DeadlineExceeded) }).Stop()
		}
		err := work(ctx, args)
		if _, explained := errors.AsType[*exit](err); err != nil && !explained && ctx.Err() != nil {
			return a.stopped(ctx, "")
		}
		return err
	}
}

// stopped explains a command whose context has ended.
func (a *app) stopped(ctx context.Context, consequence string) *exit {
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return exitWith(exitTimeout, "--timeout %s passed%s", a.timeout, consequence)
	}
	return exitWith(exitError, "interrupted%s", consequence)
}

func (a *app) addTimeoutFlag(command *cobra.Command) {
	command.Flags().DurationVar(&a.timeout, "timeout", 0, "stop waiting after this long, with exit code 5")
}

func complete(command *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print decom's version", Args: cobra.NoArgs,
		RunE: a.run(func(context.Context, []string) error {
			format := "decom %s\n"
			if a.output == "json" {
				format = "{\"version\":%q}\n"
			}
			_, err := fmt.Fprintf(a.stdout, format, version.String())
			return err
		}),
	}
}
