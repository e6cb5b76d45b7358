package runtime

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/wire"
)

// checkReport refuses what a worker has no right to put in the log: a change
// of state, or a path that leads out of the task's folder.
func checkReport(req *wire.Request, t *swarm.Task) error {
	if slices.ContainsFunc(req.Hashes(), func(hash string) bool { return !events.IsHash(hash) }) || req.End != nil && req.End.Body.Ref != "" {
		return errors.New("it names content by something that is no hash")
	}
	var changes []events.Files
	for i := range req.Events {
		e := &req.Events[i]
		allowed := e.Type.IsSign() && e.Type != events.RunHeartbeat ||
			req.Seq > 0 && (e.Type.IsStep() || e.Type == events.ModelFault || e.Type == events.DataFetched) ||
			req.Seq > 0 && e.Type == events.RunWarning && t.ID == swarm.PrefetchID
		if !allowed || e.Content().Ref != "" {
			return fmt.Errorf("a worker may not log this %.40q event", e.Type)
		}
		if files := e.Content().Files; len(files) > 0 {
			changes = append(changes, files)
		}
	}
	if req.End != nil && len(req.End.Body.Files) > 0 {
		changes = append(changes, req.End.Body.Files)
	}
	if changes == nil {
		return nil
	}
	files := events.Files{}.With(t.Files)
	for _, change := range changes {
		files.With(change)
	}
	return checkPaths(files)
}

func checkPaths(files events.Files) error {
	const maxName = 255
	for name := range files {
		if !fs.ValidPath(name) || name == "." || strings.ContainsRune(name, 0) {
			return fmt.Errorf("%.200q is no path inside the task's folder", name)
		}
		for dir := name; dir != "."; dir = path.Dir(dir) {
			if _, isFile := files[dir]; isFile && dir != name || len(path.Base(dir)) > maxName {
				return errors.New("its files cannot all be stored: a name is too long, or is both file and folder")
			}
		}
	}
	return nil
}
