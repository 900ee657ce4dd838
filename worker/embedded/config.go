package embedded

import (
	"net"
	"net/netip"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/primitives"
)

// These are stored in the database: changing one needs a new folder format.
const (
	namespace     = "default"
	clusterName   = "decom"
	retention     = 90 * 24 * time.Hour
	historyShards = 1 // SQLite writes serially, so more would only slow the start
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func loopbackAddress(port uint16) string {
	return netip.AddrPortFrom(loopback, port).String()
}

// ports are where the services listen.
type ports struct {
	frontend, history, matching uint16
}

// freePorts finds ports that are unused now. Temporal accepts neither an open
// listener nor port 0, so they may be taken again before it listens.
func freePorts() (ports, error) {
	var found [3]uint16
	for i := range found {
		listener, err := net.Listen("tcp", loopbackAddress(0))
		if err != nil {
			return ports{}, err
		}
		defer listener.Close() // Held to the end, so that the ports differ.
		found[i] = netip.MustParseAddrPort(listener.Addr().String()).Port()
	}
	return ports{frontend: found[0], history: found[1], matching: found[2]}, nil
}

func (p ports) byService() map[primitives.ServiceName]uint16 {
	return map[primitives.ServiceName]uint16{
		primitives.FrontendService: p.frontend,
		primitives.HistoryService:  p.history,
		primitives.MatchingService: p.matching,
	}
}

func (p ports) services() (names []string) {
	for service := range p.byService() {
		names = append(names, string(service))
	}
	return names
}

func (p ports) hosts() map[primitives.ServiceName]static.Hosts {
	hosts := map[primitives.ServiceName]static.Hosts{
		// Temporal insists on an entry, but never dials it.
		primitives.WorkerService: static.SingleLocalHost(loopbackAddress(0)),
	}
	for service, port := range p.byService() {
		hosts[service] = static.SingleLocalHost(loopbackAddress(port))
	}
	return hosts
}

func staticConfig(db *database, p ports) *config.Config {
	const store = "sqlite"
	services := map[string]config.Service{}
	for service, port := range p.byService() {
		services[string(service)] = config.Service{RPC: config.RPC{GRPCPort: int(port), BindOnIP: loopback.String()}}
	}
	return &config.Config{
		Services: services,
		Persistence: config.Persistence{
			DefaultStore:     store,
			VisibilityStore:  store,
			NumHistoryShards: historyShards,
			DataStores:       map[string]config.DataStore{store: {SQL: db.config}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: loopbackAddress(p.frontend)},
			},
		},
	}
}

func dynamicConfig() dynamicconfig.StaticClient {
	const (
		unlimited  = 1_000_000
		checkpoint = time.Second
	)
	return dynamicconfig.StaticClient{
		// By default the server reports its version and usage to Temporal Inc.
		dynamicconfig.EnableServerVersionCheck.Key(): false,

		// By default no timer is shorter than a second.
		dynamicconfig.TimerProcessorMaxTimeShift.Key(): 10 * time.Millisecond,

		// With so short a shift, Temporal takes its reader of timers for stuck. It would hand
		// them, like a busy namespace's tasks, to a second reader that can be 30 s behind.
		dynamicconfig.QueueReaderStuckCriticalAttempts.Key(): 0,
		dynamicconfig.QueueMoveGroupTaskCountBase.Key():      0,

		// With several partitions a task can wait in one while the pollers are
		// in another.
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,

		// A start repeats every task since the last checkpoint, and most
		// commands end before the default 30 s are up.
		dynamicconfig.TransferProcessorUpdateAckInterval.Key():   checkpoint,
		dynamicconfig.TimerProcessorUpdateAckInterval.Key():      checkpoint,
		dynamicconfig.VisibilityProcessorUpdateAckInterval.Key(): checkpoint,

		// Otherwise a task can be handed to the last poll of a stopped worker,
		// and the next command waits for that task to time out.
		dynamicconfig.EnableCancelWorkerPollsOnShutdown.Key(): true,

		// This would hand work to the worker service, which does not run.
		dynamicconfig.EnableParentClosePolicyWorker.Key(): false,

		// Rate limits protect tenants from each other. Here there is one, and
		// the database sets the pace.
		dynamicconfig.FrontendRPS.Key():                                         unlimited,
		dynamicconfig.FrontendMaxNamespaceRPSPerInstance.Key():                  unlimited,
		dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key():        unlimited,
		dynamicconfig.FrontendMaxConcurrentLongRunningRequestsPerInstance.Key(): unlimited,
		dynamicconfig.FrontendPersistenceMaxQPS.Key():                           unlimited,
		dynamicconfig.HistoryRPS.Key():                                          unlimited,
		dynamicconfig.HistoryPersistenceMaxQPS.Key():                            unlimited,
		dynamicconfig.MatchingRPS.Key():                                         unlimited,
		dynamicconfig.MatchingPersistenceMaxQPS.Key():                           unlimited,

		// Each queue is read at most 20 times a second by default, which adds
		// up to 50 ms to every step of a workflow.
		dynamicconfig.TransferProcessorMaxPollRPS.Key(): 500,
		dynamicconfig.TimerProcessorMaxPollRPS.Key():    100,

		// The default of 512 workers a queue would all wait for the one database
		// connection, ahead of whoever asks for a status.
		dynamicconfig.TransferProcessorSchedulerWorkerCount.Key():   16,
		dynamicconfig.TimerProcessorSchedulerWorkerCount.Key():      8,
		dynamicconfig.VisibilityProcessorSchedulerWorkerCount.Key(): 4,

		// Several terminals may watch one deletion; by default a second query
		// that arrives during a workflow task is refused.
		dynamicconfig.MaxBufferedQueryCount.Key(): 100,
	}
}
