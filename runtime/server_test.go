package runtime

import "testing"

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	for listen, secure := range map[string]bool{
		"127.0.0.1:4333": false, "127.8.8.8:0": false, "localhost:4333": false, "[::1]:4333": false, "nats://127.0.0.1:4333": false,
		"tls://127.0.0.1:4333": true, ":4333": true, "0.0.0.0:4333": true, "[::]:4333": true, "192.0.2.1:4333": true,
		"nats://192.0.2.1:4333": true, "localhost.example:4333": true,
	} {
		if at, err := parseAddress(listen); err != nil || at.secure != secure {
			t.Errorf("%s gives %+v, %v", listen, at, err)
		}
	}
}
