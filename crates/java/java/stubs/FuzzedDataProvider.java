package com.code_intelligence.jazzer.api;

public interface FuzzedDataProvider {}
