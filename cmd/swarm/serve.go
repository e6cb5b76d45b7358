package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"swarm/cmd/swarm/web"
	"swarm/runtime"
	"swarm/runtime/store"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Show runs in the browser, with a JSON API and Prometheus metrics", Args: cobra.NoArgs,
		Long:    "Show runs in the browser, with a JSON API and Prometheus metrics.\nIt listens on loopback only, and prints an address that holds the access token.",
		Example: "  swarm serve\n  swarm serve --listen 127.0.0.1:8080 --token-file ~/.config/swarm/token",
	}
	address := cmd.Flags().String("listen", "", "a loopback `ADDR` (default "+web.DefaultAddress+", or any free port if that is taken)")
	tokenFile := cmd.Flags().String("token-file", "", "keep the token in this `FILE`, made if absent, so that it outlasts a restart")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listener, err := web.Listen(*address)
		if err != nil {
			return runtime.BadInput(err)
		}
		defer listener.Close()
		token, err := web.Token(*tokenFile)
		if err != nil {
			return runtime.BadInput(err)
		}
		fmt.Printf("http://%s/?token=%s\n", listener.Addr(), token)
		fmt.Fprintf(os.Stderr, "serving the runs in %s at that address; Ctrl-C stops the server and no run\n", store.Default())
		return web.Serve(cmd.Context(), listener, store.Default(), token)
	}
	return cmd
}
