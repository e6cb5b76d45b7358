package worker

import (
	"context"
	"errors"
)

// canCommand says why this machine cannot run a command task.
func (k *Kit) canCommand() error { return errors.New("this build has no shell") }

// command runs a task without a model and returns its stdout.
func (a *attempt) command(context.Context) (string, error) { return "", a.worker.canCommand() }
