package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/decom-project/decom/activities"
)

// service is how one AWS service words its errors.
type service struct {
	iamPrefix string
	// gone and inUse are error codes, each followed by a colon and a fragment of
	// the message where the service has no distinct code.
	gone, inUse []string
	// busy are refusals that clear by waiting.
	busy []string
}

var elbErrors = service{
	iamPrefix: "elasticloadbalancing",
	gone:      []string{"LoadBalancerNotFound", "TargetGroupNotFound"},
	inUse:     []string{"ResourceInUse"},
}

// services is keyed by the SDK's service id.
var services = map[string]service{
	"Auto Scaling": {
		iamPrefix: "autoscaling",
		gone:      []string{"ValidationError:not found"},
		inUse:     []string{"ResourceInUse"},
		busy:      []string{"ScalingActivityInProgress", "ResourceContention"},
	},
	"CloudFormation": {
		iamPrefix: "cloudformation",
		gone:      []string{"ValidationError:does not exist", "ValidationError:is not imported by any stack"},
		busy:      []string{"ValidationError:_IN_PROGRESS"},
	},
	"CloudWatch Logs": {iamPrefix: "logs", gone: []string{"ResourceNotFoundException"}, busy: []string{"OperationAbortedException"}},
	"EC2": {
		iamPrefix: "ec2",
		gone: []string{
			"InvalidInstanceID.NotFound", "InvalidGroup.NotFound", "InvalidSecurityGroupID.NotFound",
			"InvalidSecurityGroupRuleId.NotFound", "InvalidPermission.NotFound", "InvalidNetworkInterfaceID.NotFound",
			"InvalidSubnetID.NotFound", "InvalidSubnetId.NotFound", "InvalidVpcID.NotFound", "InvalidInternetGatewayID.NotFound",
			"InvalidRouteTableID.NotFound", "InvalidRouteTableId.NotFound", "InvalidAssociationID.NotFound", "NatGatewayNotFound",
			"InvalidAllocationID.NotFound", "InvalidAddress.NotFound", "InvalidVpcEndpointId.NotFound", "InvalidVpcEndpoint.NotFound",
			"InvalidNetworkAclID.NotFound", "InvalidVpcPeeringConnectionID.NotFound", "Gateway.NotAttached",
			"InvalidVolume.NotFound", "InvalidSnapshot.NotFound", "InvalidLaunchTemplateId.NotFound", "InvalidKeyPair.NotFound",
			"InvalidGatewayID.NotFound",
		},
		inUse: []string{
			"DependencyViolation", "InvalidNetworkInterface.InUse", "InvalidParameterValue:is currently in use",
			"InvalidIPAddress.InUse", "VolumeInUse", "InvalidSnapshot.InUse",
		},
		busy: []string{"ConcurrentSnapshotLimitExceeded", "SnapshotCreationPerVolumeRateExceeded"},
	},
	"EKS": {
		iamPrefix: "eks",
		gone:      []string{"ResourceNotFoundException"},
		inUse:     []string{"ResourceInUseException"},
		busy:      []string{"ResourceInUseException:in progress", "ResourceInUseException:DELETING", "ResourceInUseException:CREATING", "ResourceInUseException:UPDATING"},
	},
	"Elastic Load Balancing":    elbErrors,
	"Elastic Load Balancing v2": elbErrors,
	"IAM":                       {iamPrefix: "iam", gone: []string{"NoSuchEntity"}, inUse: []string{"DeleteConflict"}},
	"RDS":                       {iamPrefix: "rds"},
	"Route 53":                  {iamPrefix: "route53", gone: []string{"NoSuchHostedZone", "InvalidChangeBatch:not found"}},
	"STS":                       {iamPrefix: "sts"},
}

var (
	denied         = []string{"AccessDenied", "AccessDeniedException", "UnauthorizedOperation"}
	badCredentials = []string{
		"AuthFailure", "ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId", "InvalidSignatureException",
		"RequestExpired", "SignatureDoesNotMatch", "UnrecognizedClientException",
	}
)

// Classify says what to do about an error of the AWS SDK.
func Classify(err error) *activities.Error {
	if classified, ok := errors.AsType[*activities.Error](err); ok {
		return classified
	}
	operation, ok := errors.AsType[*smithy.OperationError](err)
	if !ok {
		return &activities.Error{Message: err.Error()}
	}
	service := services[operation.Service()]
	action := service.iamPrefix + ":" + operation.Operation()
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		if send, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
			return activities.Waiting("AWS to answer %s (%v)", action, send.Err)
		}
		if transient(err) {
			return activities.Waiting("AWS to answer %s", action)
		}
		return &activities.Error{Message: fmt.Sprintf("%s failed: %v", action, operation.Err)}
	}
	said := fmt.Sprintf("%s: %s: %s", action, api.ErrorCode(), api.ErrorMessage())
	switch {
	case slices.Contains(badCredentials, api.ErrorCode()):
		// AWS's message can quote the signed request, session token included.
		return &activities.Error{General: true, Message: "AWS refuses the credentials as expired or invalid", Remedy: "get fresh credentials"}
	case slices.Contains(denied, api.ErrorCode()):
		return &activities.Error{Message: "the credentials lack the permission " + action, Remedy: "allow " + action}
	case matches(api, service.gone):
		return &activities.Error{Class: activities.Gone, Message: said}
	case matches(api, service.busy):
		return activities.Waiting("AWS to be ready (%s)", said)
	case matches(api, service.inUse):
		return activities.HeldBy("what uses it", "%s", said)
	case transient(err):
		return activities.Waiting("AWS to take more calls (%s: %s)", action, api.ErrorCode())
	}
	return &activities.Error{Message: said}
}

func matches(api smithy.APIError, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		code, fragment, _ := strings.Cut(pattern, ":")
		return api.ErrorCode() == code && strings.Contains(api.ErrorMessage(), fragment)
	})
}

func transient(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) ||
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool()
}

func throttled(err error) bool {
	return err != nil && retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
}

func isGone(err error) bool { return err != nil && Classify(err).Class == activities.Gone }

// unexplained is true of a refusal that is not about permission, credentials or load.
func unexplained(err error) bool {
	problem := Classify(err)
	return problem.Class == activities.Blocked && problem.Remedy == ""
}

// unlessGone is for reads of one thing, where "not found" is an answer.
func unlessGone(err error) error {
	if isGone(err) {
		return nil
	}
	return err
}

func isRead(operation string) bool { return strings.HasPrefix(operation, "Describe") }

// itemError makes a failure inside a successful reply look like any other.
func itemError(service, operation, code, message string) error {
	return &smithy.OperationError{ServiceID: service, OperationName: operation, Err: &smithy.GenericAPIError{Code: code, Message: message}}
}
