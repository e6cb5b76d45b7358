package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"swarm/swarm/yamlfile"
)

// nameArguments has cmd, and the commands below it, say which argument is missing or extra, where cobra only counts them.
func nameArguments(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		nameArguments(sub)
	}
	check := cmd.Args
	if check == nil || cmd.HasSubCommands() {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		names := strings.Fields(cmd.Use)[1:]
		switch err := check(cmd, args); {
		case err == nil || len(args) == len(names):
			return err
		case len(args) < len(names) && names[0] == "RUN":
			return fmt.Errorf("%s needs %s; RUN is an id, or latest", cmd.Name(), strings.Join(names, " and "))
		case len(args) < len(names):
			return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(names, " and "))
		}
		extra := args[len(names)]
		if strings.Contains(extra, "=") && cmd.Flags().Lookup("var") != nil {
			return fmt.Errorf("unexpected argument %.100q; each variable needs its own --var", extra)
		}
		return fmt.Errorf("unexpected argument %.100q; a value with spaces needs quotes", extra)
	}
}

// flagError gives the closest flag for an unknown one, and keeps Go's own words out of a bad number.
func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				names = append(names, "--"+f.Name)
			}
		})
		typed := unknown.GetSpecifiedShortnames()
		if typed == "" {
			typed = unknown.GetSpecifiedName()
		}
		return fmt.Errorf("%w%s", err, yamlfile.Closest("--"+typed, names))
	}
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		switch flag := bad.GetFlag(); {
		case flag.Value.Type() == "duration":
			return fmt.Errorf("--%s takes a length of time such as 30s, 10m or 2h, not %.100q", flag.Name, bad.GetValue())
		case strings.HasPrefix(flag.Value.Type(), "int"):
			return fmt.Errorf("--%s takes a whole number in digits, not %.100q", flag.Name, bad.GetValue())
		case flag.Value.Type() == "float64":
			return fmt.Errorf("--%s takes a plain number such as 2.5, not %.100q", flag.Name, bad.GetValue())
		}
	}
	return err
}
