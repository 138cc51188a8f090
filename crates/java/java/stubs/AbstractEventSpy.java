package org.apache.maven.eventspy;

public abstract class AbstractEventSpy {}
