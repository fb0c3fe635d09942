package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"net"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"

	"github.com/setmeet/setmeet/bench/internal/lockbench"
)

// redisMethods returns methods that differ in the delay between a waiter's tries, which
// decides the figures. redsync's default is 50 to 250 ms.
func redisMethods(all *servers) (methods []lockbench.Method) {
	server := sync.OnceValues(func() (string, error) {
		return all.start("redis-server", "--bind", "127.0.0.1", "--port", "PORT", "--save", "", "--appendonly", "no")
	})
	for _, name := range []string{"0ms", "0.02ms", "0.05ms", "0.2ms", "1ms"} {
		delay, _ := time.ParseDuration(name) // Every one of them parses.
		methods = append(methods, lockbench.Method{
			Name:  "redis-" + name,
			About: fmt.Sprintf("redis-%s is redsync on one Redis that saves nothing, trying again after %[1]s. Its bits are all of RESP.", name),
			Start: func(_ context.Context, _ *lockbench.Server, peers int) (group []lockbench.Peer, err error) {
				address, err := server()
				if err != nil {
					return nil, err
				}
				key := rand.Text()[:8]
				for range peers {
					group = append(group, newRedisPeer(address, key, delay))
				}
				return group, nil
			},
		})
	}
	return methods
}

type redisPeer struct {
	meter
	client *redis.Client
	mutex  *redsync.Mutex
}

func newRedisPeer(address, key string, delay time.Duration) *redisPeer {
	p := new(redisPeer)
	p.client = redis.NewClient(&redis.Options{
		Addr: address, Dialer: func(ctx context.Context, _, address string) (net.Conn, error) { return p.dial(ctx, address) },
	})
	p.mutex = redsync.New(goredis.NewPool(p.client)).NewMutex(key, redsync.WithTries(math.MaxInt), redsync.WithRetryDelay(delay), redsync.WithExpiry(30*time.Second))
	return p
}

func (p *redisPeer) Lock(ctx context.Context) error { return p.mutex.LockContext(ctx) }

func (p *redisPeer) Unlock() error {
	_, err := p.mutex.Unlock()
	return err
}

func (p *redisPeer) Close() error { return p.client.Close() }
