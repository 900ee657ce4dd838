// Package aws has the kinds of AWS resource, one to a file, and what they
// share: clients, error classes and the rules for reading ownership tags.
package aws

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/decom-project/decom/activities"
)

const (
	// A person is waiting to hear whether their credentials and region work.
	callerTimeout = 4 * time.Second
	// The SDK has no timeout of its own, and a connection that hangs must not hang a step.
	attemptTimeout = time.Minute
	// idleConnections are kept to each endpoint.
	idleConnections = 64
)

// Accounts hands out clients for the process's credentials. One value serves all
// deletions in a process, so that they share its rate limiters.
type Accounts struct {
	// Roles are assumed, by account id. Any other account gets the default credentials.
	Roles map[string]Role

	// signingIn is held for one sign-in at a time, since each may prompt. It holds up no account that is signed in.
	signingIn sync.Mutex
	signedIn  sync.Map // signIn → *Account
	// connections serve every account, since all have the same endpoints. signingIn guards them.
	connections sdk.HTTPClient
	limiters    limiters
}

type signIn struct {
	region string
	role   Role
}

// Account is one region of the account that the credentials belong to.
type Account struct {
	ID, Region, Partition string
	// Caller is the ARN of whoever the credentials belong to.
	Caller string

	autoscaling    *autoscaling.Client
	cloudformation *cloudformation.Client
	ec2            *ec2.Client
	eks            *eks.Client
	elb            *elb.Client
	elbv2          *elbv2.Client
	iam            *iam.Client
	logs           *cloudwatchlogs.Client
	rds            *rds.Client
	route53        *route53.Client
	sts            *sts.Client

	shared      sharedReads
	memory      stackMemory
	neighbours  clusterMemory
	stackPolls  stackPolls
	permissions permissionBatches
}

// In returns the clients for a region, or for the SDK's default region if it
// is empty. If id is set, credentials for any other account are refused: an
// empty scan there would prove nothing.
func (a *Accounts) In(ctx context.Context, region, id string) (*Account, error) {
	account, err := a.signIn(ctx, signIn{region, a.Roles[id]})
	if err != nil {
		return nil, err
	}
	if id != "" && id != account.ID {
		return nil, &activities.Error{
			General: true,
			Message: fmt.Sprintf("the AWS credentials are for account %s, but the cluster is in account %s", account.ID, id),
			Remedy:  "use credentials for account " + id,
		}
	}
	return account, nil
}

func (a *Accounts) signIn(ctx context.Context, as signIn) (*Account, error) {
	if account := a.known(as); account != nil {
		return account, nil
	}
	a.signingIn.Lock()
	defer a.signingIn.Unlock()
	if account := a.known(as); account != nil {
		return account, nil
	}
	account, err := a.connect(ctx, as.region, as.role)
	if err == nil {
		a.signedIn.Store(as, account)
		a.signedIn.Store(signIn{account.Region, as.role}, account)
	}
	return account, err
}

func (a *Accounts) known(as signIn) *Account {
	stored, _ := a.signedIn.Load(as)
	account, _ := stored.(*Account)
	return account
}

// DefaultRegion is the region that the SDK's own settings name.
func DefaultRegion(ctx context.Context) (string, error) {
	cfg, err := load(ctx, "")
	if err == nil && cfg.Region == "" {
		err = errors.New("no AWS region is set; give --region or set AWS_REGION")
	}
	return cfg.Region, err
}

func load(ctx context.Context, region string) (sdk.Config, error) {
	// This is for finding credentials. With three attempts, a laptop that has none
	// would spend up to five seconds on the metadata service before it said so.
	twoAttempts := config.WithRetryer(func() sdk.Retryer { return retry.AddWithMaxAttempts(retry.NewStandard(), 2) })
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(region), config.WithAppID("decom"), config.WithLogger(logging.Nop{}), twoAttempts)
	if err != nil {
		return cfg, &activities.Error{General: true, Message: "cannot load the AWS settings: " + err.Error(), Remedy: "correct them"}
	}
	return cfg, nil
}

func (a *Accounts) connect(ctx context.Context, region string, role Role) (*Account, error) {
	cfg, err := load(ctx, region)
	if err != nil {
		return nil, err
	}
	// This has no deadline, because it may be waiting for a person's second factor.
	cfg.Credentials = discreet(cfg.Credentials)
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, err
	}
	if role.ARN != "" {
		cfg.Credentials = role.assumedWith(cfg)
	}
	caller, err := whoAmI(ctx, cfg)
	if err != nil {
		return nil, err
	}

	if a.connections == nil {
		a.connections = pooled(cfg.HTTPClient)
	}
	cfg.HTTPClient = a.connections
	cfg.Retryer = func() sdk.Retryer { return newRetryer(attemptsAfterErrors) }
	// Presigning sends nothing, so STS needs no limiter.
	account := &Account{ID: caller.AccountID, Region: cfg.Region, Partition: caller.Partition, Caller: caller.String(), sts: sts.NewFromConfig(cfg)}
	cfg.APIOptions = append(cfg.APIOptions, a.limiters.in(account.ID, account.Region))
	account.autoscaling = autoscaling.NewFromConfig(cfg)
	account.cloudformation = cloudformation.NewFromConfig(cfg)
	account.ec2 = ec2.NewFromConfig(cfg)
	account.eks = eks.NewFromConfig(cfg)
	account.elb = elb.NewFromConfig(cfg)
	account.elbv2 = elbv2.NewFromConfig(cfg)
	account.iam = iam.NewFromConfig(cfg)
	account.logs = cloudwatchlogs.NewFromConfig(cfg)
	account.rds = rds.NewFromConfig(cfg)
	account.route53 = route53.NewFromConfig(cfg)
	return account, nil
}

// pooled keeps the settings' client, which may trust other authorities. Unless it is
// frozen, each service makes a copy, with a pool too small for a scan's bursts.
func pooled(configured sdk.HTTPClient) sdk.HTTPClient {
	client, buildable := configured.(*awshttp.BuildableClient)
	if !buildable {
		client = awshttp.NewBuildableClient()
	}
	return client.WithTransportOptions(func(t *http.Transport) { t.MaxIdleConnsPerHost, t.MaxIdleConns = idleConnections, 4*idleConnections }).Freeze()
}

func whoAmI(ctx context.Context, cfg sdk.Config) (arn.ARN, error) {
	ctx, cancel := context.WithTimeout(ctx, callerTimeout)
	defer cancel()
	out, err := sts.NewFromConfig(cfg, func(o *sts.Options) {
		o.Retryer = retry.AddWithMaxBackoffDelay(o.Retryer, 500*time.Millisecond)
	}).GetCallerIdentity(ctx, nil)
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return arn.ARN{}, &activities.Error{
			General: true,
			Message: fmt.Sprintf("AWS has no region %s, or this machine cannot look up %s", cfg.Region, dns.Name),
			Remedy:  "check the region",
		}
	}
	if err != nil {
		problem := *Classify(err)
		if problem.Class == activities.Wait {
			problem.Message = "gave up waiting for " + problem.Message
		}
		problem.Message = "cannot sign in to AWS in region " + cfg.Region + ": " + problem.Message
		return arn.ARN{}, &problem
	}
	caller, err := arn.Parse(sdk.ToString(out.Arn))
	caller.AccountID = sdk.ToString(out.Account)
	return caller, err
}
