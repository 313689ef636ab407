/* SPDX-License-Identifier: MIT */
/*
 * What encloses the declarations of each header. A project's warnings are meant for its own code,
 * and those for C++ object to ordinary C, such as a flexible array or a struct and a function with
 * one name.
 */
#ifndef KTALLY_COMPILER_H
#define KTALLY_COMPILER_H

#ifdef __clang__
#define KTALLY_IGNORE_WARNINGS _Pragma("clang diagnostic ignored \"-Weverything\"")
#elif defined(__cplusplus)
#define KTALLY_IGNORE_WARNINGS					\
	_Pragma("GCC diagnostic ignored \"-Wpedantic\"")	\
	_Pragma("GCC diagnostic ignored \"-Wshadow\"")
#else
#define KTALLY_IGNORE_WARNINGS
#endif

#ifdef __cplusplus
#define KTALLY_BEGIN_DECLS	_Pragma("GCC diagnostic push") KTALLY_IGNORE_WARNINGS extern "C" {
#define KTALLY_END_DECLS	} _Pragma("GCC diagnostic pop")
#else
#define KTALLY_BEGIN_DECLS	_Pragma("GCC diagnostic push") KTALLY_IGNORE_WARNINGS
#define KTALLY_END_DECLS	_Pragma("GCC diagnostic pop")
#endif

#endif /* KTALLY_COMPILER_H */
