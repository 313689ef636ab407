// SPDX-License-Identifier: GPL-2.0
/* A program that calls libktally-analysis alone. */
#include <stdio.h>

#include <ktally/decoder.h>

int main(void)
{
	struct ktally_decoder *decoder = ktally_decoder_new();

	puts(decoder ? "made a decoder" : "no decoder");
	ktally_decoder_free(decoder);
	return 0;
}
