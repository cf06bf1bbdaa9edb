/* S3's calls on buckets, which are the folders at the top. Each starts and fills the response. */
#pragma once

#include "origin/folder.h"
#include "origin/response.h"

void bucket_list_all(struct folder *folder, struct response *response);
/* HeadBucket, GetBucketLocation, ListObjects or ListObjectsV2, for a bucket that exists. */
void bucket_answer(struct folder *folder, const struct request *request, struct response *response);
