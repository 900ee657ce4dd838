package aws

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// factSpot is set on a Spot instance, which EC2 lets nobody protect.
const factSpot = "spot"

// instanceLock is an attribute that makes EC2 refuse to terminate an instance.
type instanceLock struct {
	attribute ec2types.InstanceAttributeName
	// word stands for it in a setting's value, which open deletions store.
	name, word string
}

var instanceLocks = []instanceLock{
	{ec2types.InstanceAttributeNameDisableApiTermination, "termination protection", "true"},
	{ec2types.InstanceAttributeNameDisableApiStop, "stop protection", "stop"},
}

func (s *Scope) instanceProtection() protection {
	return protection{
		action: "ec2:ModifyInstanceAttribute",
		read: func(ctx context.Context, r *pb.Resource) (setting, error) {
			on, err := s.locksOn(ctx, r)
			return setting{
				name:  strings.Join(mapped(on, func(lock instanceLock) string { return lock.name }), " and "),
				value: strings.Join(mapped(on, func(lock instanceLock) string { return lock.word }), " "),
			}, err
		},
		write: s.setLocks,
	}
}

func (s *Scope) locksOn(ctx context.Context, r *pb.Resource) ([]instanceLock, error) {
	return each(ctx, instanceLocks, func(ctx context.Context, lock instanceLock) ([]instanceLock, error) {
		out, err := s.ec2.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{InstanceId: &r.Id, Attribute: lock.attribute})
		switch {
		case err != nil && lock.attribute == ec2types.InstanceAttributeNameDisableApiStop && unexplained(err):
			// Not every partition has it. None can be missed for that: EC2 refuses by itself.
			return nil, nil
		case err != nil:
			return nil, err
		}
		on := out.DisableApiTermination
		if lock.attribute == ec2types.InstanceAttributeNameDisableApiStop {
			on = out.DisableApiStop
		}
		if on != nil && sdk.ToBool(on.Value) {
			return []instanceLock{lock}, nil
		}
		return nil, nil
	})
}

// setLocks changes only what differs, since not every instance takes both. It lifts all for an empty value, and otherwise none.
func (s *Scope) setLocks(ctx context.Context, r *pb.Resource, value string) error {
	on, err := s.locksOn(ctx, r)
	if err != nil {
		return err
	}
	for _, lock := range instanceLocks {
		is := slices.Contains(on, lock)
		wanted := is && value != "" || slices.Contains(strings.Fields(value), lock.word)
		if is == wanted {
			continue
		}
		in := &ec2.ModifyInstanceAttributeInput{InstanceId: &r.Id, DisableApiTermination: &ec2types.AttributeBooleanValue{Value: &wanted}}
		if lock.attribute == ec2types.InstanceAttributeNameDisableApiStop {
			in.DisableApiStop, in.DisableApiTermination = in.DisableApiTermination, nil
		}
		if _, err := s.ec2.ModifyInstanceAttribute(ctx, in); err != nil {
			return err
		}
	}
	return nil
}
