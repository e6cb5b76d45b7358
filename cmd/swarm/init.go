package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/presets"
	"swarm/runtime"
)

//go:embed starter.yaml
var starter []byte

func initCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init [FILE]", Short: "Write a starter task.yaml", Args: cobra.MaximumNArgs(1)}
	cmd.Example = "  swarm init\n  swarm init --from watchlist-screen screen.yaml"
	from := cmd.Flags().String("from", "", "copy this `PRESET` in place of the starter")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		name, content := append(args, "task.yaml")[0], starter
		if err := notSettings(name); err != nil {
			return err
		}
		if *from != "" {
			p, err := presets.Find(*from)
			if err != nil {
				return runtime.BadInput(err)
			}
			content = p.Content
		}
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			return runtime.BadInput(fmt.Errorf("%s exists and is left as it is; give another name: swarm init other.yaml", name))
		} else if err != nil {
			return err
		}
		_, err = file.Write(content)
		if err = errors.Join(err, file.Close()); err == nil {
			fmt.Fprintf(os.Stderr, "wrote %s\nnext: swarm run %s --model provider/name\n", name, name)
		}
		return err
	}
	return cmd
}
