//! Maven and Gradle, each on Debian's offline repository.

use crate::support::{copy_of, everypath, finish, folder_with, repository, run};
use crate::verify;
use serde_json::json;
use std::path::Path;
use tempfile::TempDir;

const TEST: &str = "package b; class BTest { @org.junit.jupiter.api.Test void t() { assert a.A.one() == 1; } }";
const CODE: &str = "package a; public class A { public static int one() { return 1; } }";

/// Debian has each artifact under the version `debian`.
fn offline(folder: TempDir) -> TempDir {
    std::fs::create_dir(folder.path().join(".mvn")).unwrap();
    let options = "--offline\n-Dmaven.repo.local=/usr/share/maven-repo\n-Djunit.version=debian\n";
    std::fs::write(folder.path().join(".mvn/maven.config"), options).unwrap();
    std::fs::write(folder.path().join(".mvn/jvm.config"), "-XX:TieredStopAtLevel=1").unwrap();
    folder
}

fn write(folder: &Path, name: &str, text: &str) {
    std::fs::write(folder.join(name), text).unwrap();
}

#[test]
fn the_example_is_built_by_maven_and_a_broken_build_is_refused() {
    let folder = offline(copy_of(&repository("examples/junit")));
    let results = run(folder.path(), &["verify", "--json"]).results();
    let refuted = &results["PagesTest.everyItemHasAPage"];
    assert_eq!(refuted["location"]["file"], "src/test/java/shop/PagesTest.java", "{refuted}");
    assert_eq!(results.values().filter(|result| result["verdict"] == "proved").count(), results.len() - 1);
    let entry = run(folder.path(), &["verify", "--json", "--no-build", "--entry", "Pages.count"]).results();
    assert_eq!(entry["no-runtime-exception"]["location"]["file"], "src/main/java/shop/Pages.java");

    finish(
        everypath(folder.path(), &["verify"])
            .env("PATH", repository(".tools/bin"))
            .env("JAVA_HOME", repository(".tools/jdk-17/lib/jvm")),
    )
    .assert_refused("is a Maven project, but there is no mvn on PATH");
    write(folder.path(), "src/main/java/shop/Pages.java", "class Pages { int x = ; }");
    let broken = run(folder.path(), &["verify"]);
    broken.assert_refused("Maven could not build");
    broken.assert_refused("Pages.java:[1,");
    run(folder.path(), &["verify", "--no-build"]).assert_refused("Run once without --no-build");
}

#[test]
fn each_module_has_its_own_class_path_and_folders() {
    let pom = |name: &str, rest: &str| {
        let heading = "<modelVersion>4.0.0</modelVersion><groupId>g</groupId><version>1</version>";
        let properties = "<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>";
        format!("<project>{heading}<artifactId>{name}</artifactId>{properties}{rest}</project>")
    };
    let needs = |group: &str, name: &str, version: &str| {
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version></dependency>"
        )
    };
    let both = needs("g", "a", "1") + &needs("org.junit.jupiter", "junit-jupiter-api", "debian");
    let layout = "<build><directory>made here</directory><testSourceDirectory>checks</testSourceDirectory></build>";
    let folder = offline(folder_with(&[
        ("pom.xml", &pom("all", "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>")),
        ("a/pom.xml", &pom("a", "")),
        ("a/src/main/java/a/A.java", &CODE.replace("return 1", "return 1 / Integer.signum(0)")),
        ("b/pom.xml", &pom("b", &format!("{layout}<dependencies>{both}</dependencies>"))),
        ("b/checks/b/BTest.java", TEST),
    ]));
    let result = &run(folder.path(), &["verify", "--json"]).results()["BTest.t"];
    assert_eq!(result["reason"], "uncaught java.lang.ArithmeticException: / by zero at a/src/main/java/a/A.java:1");
    run(folder.path(), &["verify", "a"]).assert_refused("a has no test of JUnit");
}

#[test]
fn gradle_builds_its_projects() {
    let build = "plugins { id 'java' }
        repositories { maven { url = uri('/usr/share/maven-repo') } }
        dependencies { implementation project(':a'); testImplementation 'org.junit.jupiter:junit-jupiter-api:debian' }";
    let folder = folder_with(&[
        ("settings.gradle", "rootProject.name = 'b'; include 'a'"),
        ("gradle.properties", "org.gradle.daemon=false\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1"),
        ("build.gradle", build),
        ("a/build.gradle", "plugins { id 'java' }"),
        ("a/src/main/java/a/A.java", CODE),
        ("src/test/java/b/BTest.java", TEST),
    ]);
    let (home, mut command) = (tempfile::tempdir().unwrap(), everypath(folder.path(), &["verify", "--json"]));
    let path = format!("{}:{}", repository(".tools/gradle/bin").display(), std::env::var("PATH").unwrap());
    assert_eq!(
        json!(finish(command.env("PATH", path).env("GRADLE_USER_HOME", home.path())).verdicts()),
        json!({ "BTest.t": "proved" })
    );
}

#[test]
fn sources_without_a_test_to_run_are_refused() {
    let folder = folder_with(&[
        ("none/A.java", CODE),
        (
            "off/T.java",
            &TEST.replace("void t() { assert a.A.one() == 1; }", "@org.junit.jupiter.api.Disabled void t() {}"),
        ),
    ]);
    verify(folder.path(), &["none"]).assert_refused("none has no test of JUnit");
    verify(folder.path(), &["off"]).assert_refused("every test in off is disabled");
    run(folder.path(), &["verify", "off", "--tests"]).assert_refused("package org.junit.jupiter.api does not exist");
}
