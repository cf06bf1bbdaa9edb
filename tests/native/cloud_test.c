#include "cases/native/stores/cloud.h"

#include "tests/unit.h"

TEST(a_request_is_signed_for_the_region_that_its_host_names)
{
	static const char *const cases[][2] = {
		{ "https://bucket.s3.eu-west-2.amazonaws.com/key", "eu-west-2" },
		{ "https://s3.us-gov-west-1.amazonaws.com/a.b/key", "us-gov-west-1" },
		{ "https://bucket.s3-us-west-2.amazonaws.com/key", "us-west-2" },
		{ "https://bucket.s3.dualstack.ap-south-1.amazonaws.com/key", "ap-south-1" },
		{ "https://bucket.s3.cn-north-1.amazonaws.com.cn/key", "cn-north-1" },
		{ "https://my-big-bucket.s3.amazonaws.com/key", "configured" },
		{ "https://bucket.s3-accelerate.amazonaws.com/key", "configured" },
		{ "https://s3.eu-west-2.example.org/bucket/key", "configured" },
	};
	const struct cloud cloud = { .region = "configured" };
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		char region[CLOUD_REGION_BYTES];
		cloud_signing_region(&cloud, cases[i][0], region);
		assert_string_equal(region, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_is_signed_for_the_region_that_its_host_names),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
