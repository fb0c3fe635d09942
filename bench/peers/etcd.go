package main

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/setmeet/setmeet/bench/internal/lockbench"
)

// etcdMethod starts its server only when the method is first used.
func etcdMethod(all *servers) lockbench.Method {
	server := sync.OnceValues(func() (string, error) {
		port, err := freePort()
		if err != nil {
			return "", err
		}
		peer := "http://127.0.0.1:" + port
		return all.start("etcd", "--data-dir", "etcd", "--listen-client-urls", "http://127.0.0.1:PORT", "--advertise-client-urls", "http://127.0.0.1:PORT",
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	})
	return lockbench.Method{
		Name: "etcd",
		About: "etcd is concurrency.Mutex on one node, which flushes every entry to its disk. A waiter whose watch starts behind the store " +
			"is woken by a 100 ms timer in etcd, so a gap under contention is no merit of any algorithm. Its bits are all of HTTP/2.",
		Start: func(ctx context.Context, _ *lockbench.Server, peers int) (group []lockbench.Peer, err error) {
			address, err := server()
			if err != nil {
				return nil, err
			}
			key := "/" + rand.Text()[:8]
			for range peers {
				p, err := newEtcdPeer(ctx, address, key)
				if err != nil {
					return group, err
				}
				group = append(group, p)
			}
			return group, nil
		},
	}
}

type etcdPeer struct {
	meter
	session *concurrency.Session
	mutex   *concurrency.Mutex
}

func newEtcdPeer(ctx context.Context, address, key string) (*etcdPeer, error) {
	p := new(etcdPeer)
	client, err := clientv3.New(clientv3.Config{
		Context: ctx, Endpoints: []string{address}, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{grpc.WithContextDialer(p.dial)},
	})
	if err != nil {
		return nil, err
	}
	p.session, err = concurrency.NewSession(client)
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	p.mutex = concurrency.NewMutex(p.session, key)
	return p, nil
}

func (p *etcdPeer) Lock(ctx context.Context) error { return p.mutex.Lock(ctx) }

func (p *etcdPeer) Unlock() error { return p.mutex.Unlock(p.session.Ctx()) }

func (p *etcdPeer) Close() error { return errors.Join(p.session.Close(), p.session.Client().Close()) }
